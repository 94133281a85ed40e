import { jsonLine } from '../../format/record/canonical-json.ts';
import type { Span, Stamp } from '../../format/record/format.ts';
import type { ExecLine, WitnessPoll, WitnessTrouble } from '../../format/streams/observers.ts';
import { now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';
import { LineBatch } from './line-batch.ts';
import { LinkLog } from './link-log.ts';

const CHUNK_EVENTS = 4096;
export const ARGV_BYTES = 2048;
const ARGV_ITEMS = 256;
const COMM_BYTES = 64;

export type WitnessStream = 'exec' | 'links';

export interface WitnessedExec
  extends Pick<ExecLine, 'ts_ms' | 'pid' | 'ppid' | 'uid' | 'guest_pid' | 'layout'> {
  comm: Buffer;
  /** As in /proc, and longer than the cap if it was cut. Empty when it could not be read. */
  cmdline: Buffer;
}

function argvFields(cmdline: Buffer): Pick<ExecLine, 'argv' | 'truncated' | 'argv_unread'> {
  if (cmdline.length === 0) return { argv: [], truncated: false, argv_unread: true };
  const argv = cmdline.toString('utf8', 0, ARGV_BYTES).replace(/\0$/, '').split('\0');
  const truncated = cmdline.length > ARGV_BYTES || argv.length > ARGV_ITEMS;
  return { argv: argv.slice(0, ARGV_ITEMS), truncated };
}

/** One guest's `exec` and `exec-meta` streams, and with them its links. */
export class ExecLog {
  readonly links: LinkLog;
  readonly meta: LineBatch<'exec-meta'>;
  readonly #writer: RecordWriter;
  readonly #stream: string;
  #lines: string[] = [];
  #canaries: string[] = [];
  #nextSeq = 0;
  /** Since the last poll, by cause. */
  readonly #losses = new Map<string, number>();
  #drops = 0;
  #unvouched = 0;
  #lastPoll: Stamp = now();

  constructor(writer: RecordWriter, guest: string) {
    this.#writer = writer;
    this.#stream = `exec/${guest}`;
    this.links = new LinkLog(writer, guest);
    this.meta = new LineBatch(writer, `exec-meta/${guest}`);
  }

  add({ comm, cmdline, ...ids }: WitnessedExec): void {
    const seq = this.#nextSeq++;
    const name = comm.toString('utf8', 0, COMM_BYTES);
    const line: ExecLine = { seq, ...ids, comm: name, ...argvFields(cmdline) };
    this.#lines.push(jsonLine(line));
    if (cmdline.length === 0) this.lose('exec-argv-unread');
    if (this.#lines.length >= CHUNK_EVENTS) this.ship();
  }

  /** Admits events that never came. With no count, it is not known how many. */
  lose(cause: string, count = 0): void {
    this.#losses.set(cause, (this.#losses.get(cause) ?? 0) + count);
    this.#nextSeq += count;
    this.#drops += count;
  }

  /** For what the kernel says that it lost: this many, or with no count an unknown number. */
  kernelLost(stream: WitnessStream, count?: number): void {
    const cause = count === undefined ? 'exec-subscriber-loss' : 'exec-ring-overflow';
    (stream === 'exec' ? this : this.links).lose(cause, count);
  }

  canary(nonce: string): void {
    this.#canaries.push(nonce);
  }

  /** The witness itself was away. */
  gap(cause: string, span: Span): void {
    this.#writer.gap(this.#stream, cause, span);
    this.links.gap(cause, span);
  }

  note(trouble: WitnessTrouble): void {
    this.meta.addNow({ ...trouble, host_ts: now().wall });
  }

  ship(): void {
    this.links.ship();
    const span = { start: this.#lastPoll, end: now() };
    if (this.#lines.length > 0) this.#writer.append(this.#stream, this.#lines.join(''), span);
    for (const [cause, count] of this.#losses) this.#writer.gap(this.#stream, cause, span, count);
    this.#unvouched += this.#lines.length;
    this.#lines = [];
    this.#losses.clear();
    this.#lastPoll = span.end;
  }

  /** Ships the events so far, then the line that vouches for them. */
  poll(restarts: number, more: Pick<WitnessPoll, 'monotonic' | 'via'> = {}): void {
    this.ship();
    this.meta.add({
      outcome: 'ok',
      host_ts: this.#lastPoll.wall,
      next_seq: this.#nextSeq,
      events: this.#unvouched,
      drops: this.#drops,
      restarts,
      canaries: this.#canaries,
      ...more,
    });
    this.#canaries = [];
    this.#unvouched = 0;
  }
}
