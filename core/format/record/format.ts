/** The objects of a record and the keys that they are stored under. */

/** The format sets no upper bound on integers. A value is a bigint only above 2^53. */
export type Count = number | bigint;

export interface Stamp {
  wall: number;
  monotonic: number | null;
}

export interface Span {
  start: Stamp;
  end: Stamp;
}

export type EntryBody = { stream: string; seq: Count; span: Span } & (
  | { kind: 'chunk'; sha256: string; size: Count }
  | { kind: 'gap'; cause: string; dropped: Count }
);

/** One link of a stream's chain: a stored chunk, or a gap that admits a loss. */
export type Entry = EntryBody & { chain: string };

export interface Part {
  writer: string;
  part: Count;
  records: Entry[];
}

export interface StreamSummary {
  chain: string;
  records: Count;
  chunks: Count;
  gaps: Count;
  size: Count;
}

export type SealStatus = 'complete' | 'incomplete' | 'reaped';

export interface Seal {
  kind: 'seal';
  writer: string;
  status: SealStatus;
  lease_id: string | null;
  sample_id: string | null;
  parts: Count;
  /** A Map, because `constructor` and `10` are legal stream names. */
  streams: Map<string, StreamSummary>;
  unflushed: Count;
  worst_watermark_lag_s: number | null;
  sealed_at: Stamp;
}

/** Seal digests by writer. */
export type ExpectedSeals = Record<string, string>;

const SEGMENT = '[a-z0-9][a-z0-9._-]*';
export const WRITER_NAME = new RegExp(`^${SEGMENT}$`);
export const STREAM_NAME = new RegExp(`^${SEGMENT}(?:/${SEGMENT})?$`);

/** The nearest legal stream name: `console/Web 1` becomes `console/web-1`. */
export function legalStreamName(name: string): string {
  if (STREAM_NAME.test(name)) return name;
  const [kind = '', ...rest] = name.split('/');
  return (rest.length > 0 ? [kind, rest.join('-')] : [kind])
    .map((segment) => segment.toLowerCase().replace(/[^a-z0-9._-]/gu, '-'))
    .map((segment) => (WRITER_NAME.test(segment) ? segment : `x${segment}`))
    .join('/');
}

const padded = (value: Count): string => String(value).padStart(6, '0');

export function chunkKey(writer: string, stream: string, seq: Count): string {
  return `chunks/${writer}/${stream}/${padded(seq)}.bin`;
}

/** In a copy from which something was withheld. `withheld.ts` has its shape. */
export const WITHHELD_FILE = 'withheld.json';

export function partKey(writer: string, part: Count): string {
  return `manifests/${writer}/part-${padded(part)}.json`;
}

export function sealKey(writer: string): string {
  return `manifests/${writer}/seal.json`;
}
