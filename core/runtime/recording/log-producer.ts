/** Tells a log whose producer was silenced from a quiet one, by who holds the file open. */
import type { ProducerState } from '../../format/streams/observers.ts';

/**
 * Shell text that defines `find_writer FILE SEARCH`. It prints the id of a running process that has
 * the file open for writing, or `stopped`, `none` or `skipped`. It starts no program.
 */
export const FIND_WRITER = `
holds() {
  for fd; do
    [ "$fd" -ef "$log" ] || continue
    process=\${fd%/fd/*}
    { read -r _; read -r _ flags; } <"$process/fdinfo/\${fd##*/}" || continue
    case $flags in *[12]) read -r status <"$process/stat" || continue ;; *) continue ;; esac
    case \${status##*) } in T*) writer=stopped ;; *) writer=\${process#/proc/}; return ;; esac
  done
  false
}
find_writer() {
  log=$1 writer=none
  if [ "$2" = skip ]; then writer=skipped
  else holds /proc/"$2"/fd/* || holds /proc/[0-9]*/fd/*
  fi 2>/dev/null
  echo $writer
}`;

export class LogProducer {
  #writer = 'none';
  #state: ProducerState | undefined;
  #isUnanswered = false;

  /** Where to look first. A guest can make the search slow, so a failed poll is retried without. */
  search(): string {
    const search = this.#isUnanswered ? 'skip' : this.#writer;
    this.#isUnanswered = true;
    return search;
  }

  /** Undefined for a log that no process is known to keep open. */
  stateAfter(writer: string, hasGrown: boolean): ProducerState | undefined {
    this.#isUnanswered = false;
    if (writer === 'skipped') return this.#state;
    const wasSilenced = this.#state === 'stopped' || this.#state === 'gone';
    if (/^\d+$/.test(writer)) {
      // One that is seen once may only have been adding a line.
      if (this.#state || writer === this.#writer) this.#state = 'running';
    } else if (writer === 'stopped') this.#state = 'stopped';
    else if (wasSilenced && hasGrown) this.#state = undefined;
    else if (this.#state) this.#state = 'gone';
    this.#writer = writer;
    return this.#state;
  }
}
