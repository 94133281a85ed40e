import { StudioError } from '../../base/errors.ts';
import { objectLines } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { chunkKey, type Entry } from '../../format/record/format.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { readRange, type Source } from '../../format/source.ts';

const READ_AHEAD_CHUNKS = 16;
const READ_AHEAD_BYTES = 32 * 2 ** 20;

export type Gap = Extract<Entry, { kind: 'gap' }>;
export type Line = Record<string, unknown>;

export interface Payload {
  key: string;
  bytes: Buffer;
  /** How many gaps precede it in its stream. */
  gapsBefore: number;
}

/** The payloads of the entries that passed verification. Nothing past a break is in here. */
export class VerifiedStreams {
  readonly #source: Source;
  readonly #entries = new Map<string, Entry[]>();

  constructor(source: Source) {
    this.#source = source;
  }

  add(writer: string, entry: Entry): void {
    const name = `${writer}:${entry.stream}`;
    if (!this.#entries.get(name)?.push(entry)) this.#entries.set(name, [entry]);
  }

  /** What follows the `/` in each of a writer's streams of one kind. */
  namesUnder(writer: string, kind: string): string[] {
    const prefix = `${writer}:${kind}/`;
    const names = [...this.#entries.keys()].filter((name) => name.startsWith(prefix));
    return names.map((name) => name.slice(prefix.length));
  }

  entries(writer: string, stream: string): Entry[] {
    return this.#entries.get(`${writer}:${stream}`) ?? [];
  }

  gaps(writer: string, stream: string): Gap[] {
    return this.entries(writer, stream).filter((entry) => entry.kind === 'gap');
  }

  async *payloads(writer: string, stream: string): AsyncGenerator<Payload> {
    let [gapsBefore, bytes] = [0, 0];
    let reads: (() => Promise<Payload>)[] = [];
    for (const entry of this.entries(writer, stream)) {
      const place = { key: chunkKey(writer, stream, entry.seq), gapsBefore };
      // One too large to hold is passed over like a gap, so that nothing is claimed about it.
      if (entry.kind === 'gap' || entry.size > LIMITS.payloadBytes) {
        gapsBefore += 1;
        continue;
      }
      reads.push(async () => ({ ...place, bytes: await this.#read(place.key, entry) }));
      bytes += Number(entry.size);
      if (reads.length < READ_AHEAD_CHUNKS && bytes < READ_AHEAD_BYTES) continue;
      yield* await Promise.all(reads.map((read) => read()));
      [reads, bytes] = [[], 0];
    }
    yield* await Promise.all(reads.map((read) => read()));
  }

  /** A stream's JSON objects. Any other line is skipped. */
  async lines(writer: string, stream: string): Promise<Line[]> {
    const lines: Line[] = [];
    for await (const { bytes } of this.payloads(writer, stream)) {
      for (const line of objectLines(bytes)) {
        if (lines.push(line) <= LIMITS.streamLines) continue;
        const message = `The stream ${stream} has more than ${LIMITS.streamLines} lines.`;
        throw new StudioError('record-too-large', message, 'Check its chains with --shallow.');
      }
    }
    return lines;
  }

  async #read(key: string, entry: Exclude<Entry, Gap>): Promise<Buffer> {
    const bytes = await readRange(this.#source, key, 0, Number(entry.size));
    if (sha256(bytes) === entry.sha256) return bytes;
    throw new StudioError(
      'record-changed',
      `${key} changed while the record was being verified.`,
      'Verify a copy that nothing else is writing to.',
    );
  }
}
