import { StudioError } from '../../base/errors.ts';
import { parseLines } from '../../base/lines.ts';
import { chunkKey, type Entry } from '../../format/record/format.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { readRange, type Source } from '../../format/source.ts';
import type { Digester, Hash, Platform } from '../inputs.ts';

const READ_AHEAD_CHUNKS = 16;
const READ_AHEAD_BYTES = 32 * 2 ** 20;

type Gap = Extract<Entry, { kind: 'gap' }>;
type Chunk = Exclude<Entry, Gap>;
export type Line = Record<string, unknown>;

interface Readable extends Pick<Platform, 'requireRoomToParse'> {
  source: Source;
  hash: Pick<Hash, 'of' | 'ofMany'>;
}

interface Payload {
  key: string;
  bytes: Uint8Array;
  /** How many gaps precede it in its stream. */
  gapsBefore: number;
}

function changed(key: string): StudioError {
  const message = `${key} changed while the record was being verified.`;
  return new StudioError(
    'record-changed',
    message,
    'Verify a copy that nothing else is writing to.',
  );
}

/** The payloads of entries before a writer's first break. None is handed out unless it hashes as its entry says. */
export class VerifiedStreams {
  readonly #record: Readable;
  readonly #onHashed: ((size: number) => void) | undefined;
  readonly #entries = new Map<string, Entry[]>();
  readonly #unhashed = new Map<string, Chunk>();

  constructor(record: Readable, onHashed?: (size: number) => void) {
    this.#record = record;
    this.#onHashed = onHashed;
  }

  add(writer: string, entry: Entry, isHashed: boolean): void {
    const name = `${writer}:${entry.stream}`;
    if (!this.#entries.get(name)?.push(entry)) this.#entries.set(name, [entry]);
    if (entry.kind === 'chunk' && !isHashed)
      this.#unhashed.set(chunkKey(writer, entry.stream, entry.seq), entry);
  }

  /** Hashes the chunks that were left for their reader, and that nothing has read. */
  async hashUnread(digester: Digester): Promise<void> {
    digester.expect?.([...this.#unhashed].map(([key, { size }]) => ({ key, size: Number(size) })));
    for (const [key, { size, sha256 }] of this.#unhashed) {
      if ((await digester.digest(key, Number(size))) !== sha256) throw changed(key);
      this.#onHashed?.(Number(size));
    }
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
  readonly lines = async (writer: string, stream: string): Promise<Line[]> => {
    const lines: Line[] = [];
    for await (const { bytes } of this.payloads(writer, stream)) {
      for (const line of parseLines(bytes, this.#record.requireRoomToParse)) {
        if (lines.push(line) <= LIMITS.streamLines) continue;
        const message = `The stream ${stream} has more than ${LIMITS.streamLines} lines.`;
        throw new StudioError('record-too-large', message, 'Check its chains with --shallow.');
      }
    }
    return lines;
  };

  async #read(key: string, { size, sha256 }: Chunk): Promise<Uint8Array> {
    // One byte more, so that a file that has grown does not hash the same.
    const bytes = await readRange(this.#record.source, key, 0, Number(size) + 1);
    const { of, ofMany = of } = this.#record.hash;
    if (bytes.length !== size || (await ofMany(bytes)) !== sha256) throw changed(key);
    if (this.#unhashed.delete(key)) this.#onHashed?.(size);
    return bytes;
  }
}
