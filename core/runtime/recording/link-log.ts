import type { Span, Stamp } from '../../format/record/format.ts';
import type { LinkLine } from '../../format/streams/links.ts';
import { now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';

const CHUNK_EVENTS = 8192;

/** One guest's `links` stream. Its `ExecLog` ships it before each poll. */
export class LinkLog {
  /** Every file that should be watched, so that a restart of the guest or its witness loses none. */
  readonly files = new Set<string>();
  readonly #writer: RecordWriter;
  readonly #stream: string;
  #lines: string[] = [];
  /** Since it last shipped, by cause. */
  readonly #losses = new Map<string, number>();
  #since: Stamp = now();

  constructor(writer: RecordWriter, guest: string) {
    this.#writer = writer;
    this.#stream = `links/${guest}`;
  }

  add(line: LinkLine): void {
    if (this.#lines.push(`${JSON.stringify(line)}\n`) >= CHUNK_EVENTS) this.ship();
  }

  /** Admits events that never came. With no count, it is not known how many. */
  lose(cause: string, count = 0): void {
    this.#losses.set(cause, (this.#losses.get(cause) ?? 0) + count);
  }

  gap(cause: string, span: Span): void {
    this.#writer.gap(this.#stream, cause, span);
  }

  ship(): void {
    const span = { start: this.#since, end: now() };
    if (this.#lines.length > 0) this.#writer.append(this.#stream, this.#lines.join(''), span);
    for (const [cause, count] of this.#losses) this.#writer.gap(this.#stream, cause, span, count);
    this.#lines = [];
    this.#losses.clear();
    this.#since = span.end;
  }
}
