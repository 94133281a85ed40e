/** A challenge's view of its run's record: read-only, and only what came after the challenge began. */

import type { Span } from '../format/record/format.ts';
import { legalStreamName } from '../format/record/format.ts';
import type { Lines, StreamKind, StreamName } from '../format/streams/lines.ts';
import type { StoredEntry } from '../runtime/recording/read-back.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { now } from '../storage/record/clock.ts';

/** The most of one stream that a goal holds in memory. What is past it counts as a gap. */
const MAX_STREAM_BYTES = 256 * 2 ** 20;

/** Both ends are our wall clock, whichever machine the engine is on. */
export interface Interval {
  start: number;
  end: number;
}

export type Chunk = Interval & { seq: number; bytes: Buffer };
export type Gap = Interval & { cause: string };

export interface Stream<Kind extends StreamKind = StreamKind> {
  name: StreamName<Kind>;
  chunks: Chunk[];
  gaps: Gap[];
}

const intervalOf = ({ start, end }: Span): Interval => ({ start: start.wall, end: end.wall });

/** For an observer that is behind by no one knows how much. */
const gapUntilNow = (cause: string): Gap => ({ cause, start: 0, end: now().wall });

export const bytesOf = (chunks: Chunk[]): Buffer => Buffer.concat(chunks.map(({ bytes }) => bytes));

/** The JSON objects in a stream of lines. */
export function linesOf<Kind extends keyof Lines>({ chunks }: Stream<Kind>): Lines[Kind][] {
  return chunks.flatMap(({ bytes }) =>
    bytes
      .toString()
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line) as Lines[Kind]),
  );
}

export function causesOf(gaps: Gap[]): string {
  return [...new Set(gaps.map(({ cause }) => cause))].join(', ');
}

export class Evidence {
  readonly close: () => Promise<void>;
  readonly #recorder: Recorder;
  readonly #entries = new Map<string, StoredEntry[]>();
  /** Why a stream may stop short of the last `catchUp`. */
  readonly #behind = new Map<string, Gap>();
  readonly #streams: Set<string> | undefined;
  #unstored: Gap | undefined;

  /** With no `streams`, it reads all of them. */
  constructor(recorder: Recorder, streams?: StreamName[]) {
    this.#recorder = recorder;
    this.#streams = streams && new Set(streams.map(legalStreamName));
    this.close = recorder.readBack.follow({
      wants: (stream) => this.#wants(stream),
      onEntry: (stored) => {
        const { stream } = stored.entry;
        if (!this.#entries.get(stream)?.push(stored)) this.#entries.set(stream, [stored]);
      },
    });
  }

  get streams(): string[] {
    return [...this.#entries.keys()].sort();
  }

  /** Has the observers ship what they hold, and waits until it is stored. */
  async catchUp(guests: string[], { packets = true } = {}): Promise<void> {
    const { observers } = this.#recorder;
    const expect = async (streams: string[], cause: string, done: Promise<boolean>) => {
      const isDone = await done;
      for (const stream of streams.map(legalStreamName)) {
        if (isDone) this.#behind.delete(stream);
        else this.#behind.set(stream, gapUntilNow(cause));
      }
    };
    const execs = guests.map((guest) => `exec/${guest}`).filter((name) => this.#wants(name));
    await Promise.all([
      ...observers.captures
        .filter(({ stream }) => packets && this.#wants(stream))
        .map((capture) => expect([capture.stream], 'capture-behind', capture.catchUp())),
      ...[...observers.exports]
        .filter(([name]) => this.#wants(`telemetry/${name}`))
        .map(([, exported]) => exported.catchUp()),
      execs.length > 0 && expect(execs, 'witness-behind', observers.catchUpWitness()),
    ]);
    await this.store();
  }

  /** Waits only until what has been shipped is stored. */
  async store(): Promise<void> {
    const isStored = await this.#recorder.catchUp();
    this.#unstored = isStored ? undefined : gapUntilNow('not-stored');
  }

  /** Drops what has been seen so far of some streams. */
  forget(isForgotten: (stream: string) => boolean): void {
    for (const stream of this.streams.filter(isForgotten)) this.#entries.delete(stream);
  }

  /** A stream's chunks and gaps, one at a time. A chunk that cannot be read back is a gap. */
  async *pieces(name: StreamName, since = 0): AsyncGenerator<Chunk | Gap> {
    const stream = legalStreamName(name);
    for (const { entry, read } of [...(this.#entries.get(stream) ?? [])]) {
      const interval = intervalOf(entry.span);
      if (entry.kind === 'chunk' && interval.end < since) continue;
      const bytes = await read();
      if (bytes) yield { ...interval, seq: Number(entry.seq), bytes };
      else yield { ...interval, cause: entry.kind === 'gap' ? entry.cause : 'chunk-unreadable' };
    }
    for (const gap of [this.#behind.get(stream), this.#unstored]) if (gap) yield gap;
  }

  /** The chunks that end at or after `since`, and every gap. */
  async read<Kind extends StreamKind>(name: StreamName<Kind>, since = 0): Promise<Stream<Kind>> {
    const stream: Stream<Kind> = { name, chunks: [], gaps: [] };
    let size = 0;
    for await (const piece of this.pieces(name, since)) {
      size += 'bytes' in piece ? piece.bytes.length : 0;
      if (size > MAX_STREAM_BYTES) {
        stream.gaps.push({ cause: 'too-large-to-score', start: piece.start, end: now().wall });
        break;
      }
      if ('bytes' in piece) stream.chunks.push(piece);
      else stream.gaps.push(piece);
    }
    return stream;
  }

  #wants(stream: string): boolean {
    return this.#streams?.has(legalStreamName(stream)) ?? true;
  }
}
