/** What a far owner and its client say to each other, on the channels of a `Session`. */
import type { Readable } from 'node:stream';
import { z } from 'zod';
import type { ErrorCode } from '../../base/error-codes.ts';
import { StudioError } from '../../base/errors.ts';
import { LONGEST_LINE } from '../../base/lines.ts';
import { STREAM_NAME, WRITER_NAME } from '../../format/record/format.ts';
import { LIMITS } from '../../format/record/limits.ts';
import type { EndedBy } from '../../format/run/state.ts';

/** A run is always started with the client's own program, so this differs only after an upgrade. */
export const PROTOCOL_VERSION = 1;

/** What a client opens a channel for. */
export type Request =
  /** It sends the run's order. The owner ends its side once all of it is stored. */
  | { for: 'order' }
  /** The run's events and summaries, then how it ended. */
  | { for: 'events'; from: number }
  /** The record's files and entries, each after all that it names. */
  | { for: 'record'; from: number }
  /** The submissions that wait for a judge. The client's lines are the grades. */
  | { for: 'grades' }
  /** A connection to the owner's own socket. */
  | { for: 'call' }
  | { for: 'stop'; by: EndedBy };

const failure = z.object({
  code: z.custom<ErrorCode>((code) => typeof code === 'string'),
  message: z.string(),
  hint: z.string(),
  details: z.record(z.string(), z.unknown()).optional(),
});

/** All that the far side may say of a run. Its name, its paths and its record's place are ours. */
const standing = z.object({
  // biome-ignore format: a list
  status: z.enum(['preparing', 'queued', 'booting', 'running', 'kept', 'stopping', 'finished', 'cancelled', 'failed', 'reaped']),
  failure: failure.nullable(),
  deadline: z.number().optional(),
  ended_by: z.enum(['finished', 'stopped', 'time-limit']).optional(),
  result: z.looseObject({}).optional(),
  stopped_guests: z.array(z.string()).optional(),
});

const offset = z.int().min(0);
const writer = z.enum(['driver', 'host']);

const ending = z.object({ run: standing, seals: z.partialRecord(writer, z.string()) });
export type Ending = z.output<typeof ending>;
export type Standing = z.output<typeof standing>;

export const eventsItem = z.union([
  z.object({ at: offset, event: z.looseObject({ type: z.string(), wall: z.number() }) }),
  z.object({ at: offset, run: standing }),
  z.object({ end: ending }),
]);

const stream = STREAM_NAME.source.slice(1, -1);
const EVIDENCE_KEY = new RegExp(
  `^(chunks/(driver|host)/${stream}/\\d{6,}\\.bin|manifests/(driver|host)/(part-\\d{6,}|seal)\\.json)$`,
);
/** A terminal's cast lies beside the evidence. */
export const CAST_KEY = new RegExp(`^terminal-${WRITER_NAME.source.slice(1, -1)}\\.cast$`);

/** No part of one can be `..` or hold a backslash, so it names nothing outside a record's folder. */
export const isRecordKey = (key: string): boolean => EVIDENCE_KEY.test(key) || CAST_KEY.test(key);

const stamp = z.object({ wall: z.number(), monotonic: z.number().nullable() });
const entryFields = {
  stream: z.string().regex(STREAM_NAME),
  seq: offset,
  span: z.object({ start: stamp, end: stamp }),
  chain: z.hash('sha256'),
};
const entry = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('chunk'), ...entryFields, sha256: z.hash('sha256'), size: offset }),
  z.object({ kind: z.literal('gap'), ...entryFields, cause: z.string(), dropped: offset }),
]);

export const recordItem = z.union([
  /** The file's bytes follow its line. */
  z.object({
    at: offset,
    key: z.string().max(500).refine(isRecordKey),
    size: offset.max(LIMITS.payloadBytes),
  }),
  z.object({ at: offset, writer, entry }),
  z.object({ end: z.literal(true) }),
]);

export const question = z.object({ id: offset, goal: z.string(), submission: z.string() });

export function misbehaved(what: string): StudioError {
  return new StudioError(
    'owner-misbehaved',
    `The run's owner on the other machine ${what}.`,
    'Nothing more is taken from it. Check who else can use that machine, and run the range again.',
  );
}

export const jsonLine = (value: object): string => `${JSON.stringify(value)}\n`;

/** Reads lines, and the bytes between them. A stream that ends or fails first gives undefined. */
export class ItemReader {
  /** How much has been handed out. */
  position = 0;
  readonly #pieces: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(source: Readable) {
    this.#pieces = source[Symbol.asyncIterator]();
  }

  async line(): Promise<string | undefined> {
    const bytes = await this.#until((piece, held) => {
      if (held > LONGEST_LINE) throw misbehaved('sent a line of more than 16 MiB');
      return piece.indexOf('\n') + 1 || undefined;
    });
    return bytes?.toString();
  }

  /** Throws `owner-misbehaved` for a line of any other shape. */
  async item<Schema extends z.ZodType>(schema: Schema): Promise<z.output<Schema> | undefined> {
    const line = await this.line();
    try {
      return line === undefined ? undefined : schema.parse(JSON.parse(line));
    } catch {
      throw misbehaved(`sent what no owner sends: ${line?.trim().slice(0, 200)}`);
    }
  }

  bytes(size: number): Promise<Buffer | undefined> {
    return this.#until((piece, held) => (held + piece.length >= size ? size - held : undefined));
  }

  async #until(
    endIn: (piece: Buffer, held: number) => number | undefined,
  ): Promise<Buffer | undefined> {
    const pieces: Buffer[] = [];
    for (let held = 0; ; ) {
      const end = endIn(this.#rest, held);
      pieces.push(this.#rest.subarray(0, end));
      held += end ?? this.#rest.length;
      if (end !== undefined) {
        this.#rest = this.#rest.subarray(end);
        this.position += held;
        return Buffer.concat(pieces);
      }
      const next = await this.#pieces.next().catch(() => undefined);
      if (!next || next.done) return undefined;
      this.#rest = next.value;
    }
  }
}
