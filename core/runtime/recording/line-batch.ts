import { jsonLine } from '../../format/record/canonical-json.ts';
import type { Stamp } from '../../format/record/format.ts';
import type { Lines, StreamName } from '../../format/streams/lines.ts';
import { now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';

const BATCH_LINES = 64;
export const BATCH_SECONDS = 15;

/** Joins a stream's routine lines, so that each does not cost a file. */
export class LineBatch<Kind extends keyof Lines> {
  readonly #writer: RecordWriter;
  readonly #stream: string;
  #lines: string[] = [];
  #since: Stamp = now();

  constructor(writer: RecordWriter, stream: StreamName<Kind>) {
    this.#writer = writer;
    this.#stream = stream;
  }

  add(...lines: Lines[Kind][]): void {
    const stamp = now();
    if (this.#lines.length === 0) this.#since = stamp;
    this.#lines.push(...lines.map((line) => jsonLine(line)));
    const age = (stamp.monotonic ?? 0) - (this.#since.monotonic ?? 0);
    if (this.#lines.length >= BATCH_LINES || age >= BATCH_SECONDS) this.flush();
  }

  /** For a line that a crash should not take with it. */
  addNow(line: Lines[Kind]): void {
    this.add(line);
    this.flush();
  }

  flush(): void {
    if (this.#lines.length === 0) return;
    this.#writer.append(this.#stream, this.#lines.join(''), { start: this.#since, end: now() });
    this.#lines = [];
  }
}
