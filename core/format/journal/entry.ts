export const ZERO_HASH = '0'.repeat(64);
export const DIGEST = /^[0-9a-f]{64}$/;
export const JOURNAL_FILE = 'journal.jsonl';
export const MAX_JOURNAL_BYTES = 256 * 2 ** 20;

/** Artifacts that we wrote ourselves carry this `origin`, which no file from a clone can have. */
export const OWN_ORIGIN = 'range-studio';
export const SCOPE_PATH = 'range-studio/scope.json';
export const RECORD_PREFIX = 'range-studio/record/';

export interface NewEntry {
  kind: string;
  clone?: string | null;
  data: Record<string, unknown>;
  items?: Record<string, string>;
}

export interface Entry extends Required<NewEntry> {
  seq: number;
  ts: string;
  prev: string;
  hash: string;
}

export interface Item {
  digest: string;
  size: number;
}

/** UTC to the second, as every time in a journal or vault is written. */
export function timestamp(date: Date = new Date()): string {
  return `${date.toISOString().slice(0, 19)}+00:00`;
}

export function lifecycle(event: string, data: object = {}, clone?: string): NewEntry {
  return { kind: 'lifecycle', clone, data: { event, ...data } };
}

/** The event of a lifecycle entry; empty for any other. */
export function eventOf({ kind, data }: Entry): string {
  return kind === 'lifecycle' ? asText(data.event) : '';
}

export function ownArtifact(path: string, { digest, size }: Item, clone?: string): NewEntry {
  const data = { path, size, mtime: Math.floor(Date.now() / 1000), origin: OWN_ORIGIN };
  return { kind: 'artifact', clone, data, items: { content: digest } };
}

/** The path of an artifact that we wrote; empty for any other entry. */
export function ownPath({ kind, data }: Entry): string {
  return kind === 'artifact' && data.origin === OWN_ORIGIN ? asText(data.path) : '';
}

export function asObject(value: unknown): Record<string, unknown> {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject ? (value as Record<string, unknown>) : {};
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value ?? undefined) ?? '');
}

/** A journal has no schema, so any JSON is given an entry's shape and left to fail its checks. */
export function asEntry(value: unknown): Entry {
  const { seq, ts, kind, clone, data, items, prev, hash } = asObject(value);
  return {
    seq: typeof seq === 'number' ? seq : 0,
    ts: asText(ts),
    kind: asText(kind),
    clone: asText(clone) || null,
    data: asObject(data),
    items: Object.fromEntries(Object.entries(asObject(items)).map(([k, v]) => [k, asText(v)])),
    prev: asText(prev),
    hash: asText(hash),
  };
}

/** Each clone's image over all `provision` entries, the later winning. */
export function provisionedImages(entries: Entry[]): Map<string, string> {
  return new Map(
    entries
      .filter((entry) => eventOf(entry) === 'provision')
      .flatMap(({ data }) => Object.entries(asObject(data.created)))
      .map(([clone, image]) => [clone, asText(image)]),
  );
}
