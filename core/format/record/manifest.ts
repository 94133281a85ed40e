/** Reads parts and seals: strict about keys and values, indifferent to how they are spelled. */
import { messageOf, StudioError } from '../../base/errors.ts';
import type { RoomCheck } from '../../base/lines.ts';
import { readRange, type Source } from '../source.ts';
import {
  type Count,
  type Entry,
  type Part,
  type Seal,
  type Span,
  STREAM_NAME,
  type Stamp,
  type StreamSummary,
  WRITER_NAME,
} from './format.ts';
import { LIMITS } from './limits.ts';

type Fields = Record<string, unknown>;

export type Parsed<T> = { value: T; fault?: undefined } | { value?: undefined; fault: string };

function refuse(name: string, expected: string): never {
  throw new Error(`"${name}" must be ${expected}`);
}

function object(value: unknown, name: string, keys?: readonly string[]): Fields {
  if (typeof value !== 'object' || !value || Array.isArray(value)) refuse(name, 'an object');
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (unknown !== undefined)
    throw new Error(`"${name}" has the unknown key "${unknown.slice(0, 80)}"`);
  return value as Fields;
}

function count(value: unknown, name: string): Count {
  if (typeof value === 'boolean') return Number(value);
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0)
    return Math.abs(value);
  if (typeof value !== 'string' || !/^\d{1,4300}$/.test(value)) refuse(name, 'a whole number');
  return Number.isSafeInteger(Number(value)) ? Number(value) : BigInt(value);
}

function float(value: unknown, name: string): number {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  const isNumeric =
    typeof value === 'string' && /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|-?Infinity|NaN)$/i.test(value);
  return isNumeric ? Number(value) : refuse(name, 'a number');
}

function text(value: unknown, name: string): string {
  return typeof value === 'string' && !/\p{Cs}/u.test(value) ? value : refuse(name, 'text');
}

function named(value: unknown, name: string, pattern: RegExp): string {
  return typeof value === 'string' && pattern.test(value) ? value : refuse(name, 'a legal name');
}

const IS_HEX = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[0-9a-f]/.test(String.fromCharCode(code))),
);

/** By a table, since a pattern branches on every character, and random digits defeat prediction. */
function digest(value: unknown, name: string): string {
  let isHex = typeof value === 'string' && value.length === 64 ? 1 : 0;
  for (let at = 0; isHex && at < 64; at += 1) isHex = IS_HEX[(value as string).charCodeAt(at)] ?? 0;
  return isHex ? (value as string) : refuse(name, 'a SHA-256 digest');
}

function orNull<T>(
  read: (value: unknown, name: string) => T,
  from: Fields,
  name: string,
): T | null {
  return from[name] === undefined || from[name] === null ? null : read(from[name], name);
}

const STAMP_KEYS = ['wall', 'monotonic'];
const SPAN_KEYS = ['start', 'end'];
const CHUNK_KEYS = ['kind', 'stream', 'seq', 'span', 'chain', 'sha256', 'size'];
const GAP_KEYS = ['kind', 'stream', 'seq', 'span', 'chain', 'cause', 'dropped'];
const SUMMARY_KEYS = ['chain', 'records', 'chunks', 'gaps', 'size'];
const SEAL_KEYS =
  'kind writer status lease_id sample_id parts streams unflushed worst_watermark_lag_s sealed_at'.split(
    ' ',
  );

function toStamp(value: unknown, name: string): Stamp {
  const fields = object(value, name, STAMP_KEYS);
  return { wall: float(fields.wall, 'wall'), monotonic: orNull(float, fields, 'monotonic') };
}

function toSpan(value: unknown): Span {
  const { start, end } = object(value, 'span', SPAN_KEYS);
  return { start: toStamp(start, 'start'), end: toStamp(end, 'end') };
}

function toEntry(value: unknown): Entry {
  const { kind } = object(value, 'record');
  if (kind !== 'chunk' && kind !== 'gap') refuse('kind', '"chunk" or "gap"');
  const fields = object(value, 'record', kind === 'chunk' ? CHUNK_KEYS : GAP_KEYS);
  const stream = named(fields.stream, 'stream', STREAM_NAME);
  const seq = count(fields.seq, 'seq');
  const span = toSpan(fields.span);
  const chain = digest(fields.chain, 'chain');
  if (kind === 'gap') {
    const cause = text(fields.cause, 'cause');
    return { kind, stream, seq, span, chain, cause, dropped: count(fields.dropped, 'dropped') };
  }
  const sha256 = digest(fields.sha256, 'sha256');
  return { kind, stream, seq, span, chain, sha256, size: count(fields.size, 'size') };
}

function toPart(value: unknown): Part {
  const { writer, part, records } = object(value, 'part', ['writer', 'part', 'records']);
  if (!Array.isArray(records)) refuse('records', 'a list');
  return {
    writer: named(writer, 'writer', WRITER_NAME),
    part: count(part, 'part'),
    records: records.map(toEntry),
  };
}

function toSummary([stream, value]: [string, unknown]): [string, StreamSummary] {
  const fields = object(value, named(stream, 'stream', STREAM_NAME), SUMMARY_KEYS);
  const summary = {
    chain: digest(fields.chain, 'chain'),
    records: count(fields.records, 'records'),
    chunks: count(fields.chunks, 'chunks'),
    gaps: count(fields.gaps, 'gaps'),
    size: count(fields.size, 'size'),
  };
  return [stream, summary];
}

function toSeal(value: unknown): Seal {
  const fields = object(value, 'seal', SEAL_KEYS);
  const { kind = 'seal', status, unflushed = 0 } = fields;
  if (kind !== 'seal') refuse('kind', '"seal"');
  if (status !== 'complete' && status !== 'incomplete' && status !== 'reaped') {
    refuse('status', '"complete", "incomplete" or "reaped"');
  }
  return {
    kind,
    writer: named(fields.writer, 'writer', WRITER_NAME),
    status,
    lease_id: orNull(text, fields, 'lease_id'),
    sample_id: orNull(text, fields, 'sample_id'),
    parts: count(fields.parts, 'parts'),
    streams: new Map(Object.entries(object(fields.streams, 'streams')).map(toSummary)),
    unflushed: count(unflushed, 'unflushed'),
    worst_watermark_lag_s: orNull(float, fields, 'worst_watermark_lag_s'),
    sealed_at: toStamp(fields.sealed_at, 'sealed_at'),
  };
}

// JSON.parse rounds long integers, keeps the sign of `-0`, and refuses NaN and Infinity.
const AWKWARD_NUMBER = /:\s*(?:\d{16}|-0\s*[,}]|NaN|-?Infinity)/;
// A string need not close, or an unclosed one would be scanned again from each quote in it.
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity|-?\d[\d.eE+-]*/g;

function respell(token: string): string {
  if (token === '-0') return '0';
  return /^(?:[1-9]\d{15,}|NaN|-?Infinity)$/.test(token) ? `"${token}"` : token;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

async function read<T>(
  source: Source,
  key: string,
  convert: (value: unknown) => T,
  requireRoom?: RoomCheck,
): Promise<Parsed<T>> {
  const size = (await source.size(key)) ?? 0;
  if (size > LIMITS.manifestBytes) {
    throw new StudioError(
      'record-too-large',
      `${key} is ${size} bytes; a manifest may be at most ${LIMITS.manifestBytes}.`,
      'No recorder writes a manifest this large. Ask for the record again.',
    );
  }
  const bytes = await readRange(source, key, 0, size);
  // Outside the `try`: too little memory does not show that the record is broken.
  requireRoom?.(bytes);
  try {
    const json = utf8.decode(bytes);
    if (json.startsWith('\ufeff')) return { fault: 'it starts with a byte-order mark' };
    const plain = AWKWARD_NUMBER.test(json) ? json.replace(STRING_OR_NUMBER, respell) : json;
    return { value: convert(JSON.parse(plain)) };
  } catch (error) {
    return { fault: error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error) };
  }
}

export function readPart(source: Source, key: string, room?: RoomCheck): Promise<Parsed<Part>> {
  return read(source, key, toPart, room);
}

export function readSeal(source: Source, key: string, room?: RoomCheck): Promise<Parsed<Seal>> {
  return read(source, key, toSeal, room);
}

export interface WriterFiles {
  writer: string;
  /** In the order in which they are replayed. */
  partKeys: string[];
  hasSeal: boolean;
}

/** The writers that have a file under `manifests/`, in name order. */
export function findWriters(keys: Iterable<string>): WriterFiles[] {
  const writers = new Map<string, WriterFiles>();
  for (const key of [...keys].filter((key) => key.startsWith('manifests/')).sort()) {
    const [, writer, name, deeper] = key.split('/');
    if (writer === undefined || name === undefined) continue;
    const files = writers.get(writer) ?? { writer, partKeys: [], hasSeal: false };
    writers.set(writer, files);
    if (deeper !== undefined) continue;
    if (name.startsWith('part-')) files.partKeys.push(key);
    files.hasSeal ||= name === 'seal.json';
  }
  return [...writers.values()].sort((left, right) => (left.writer < right.writer ? -1 : 1));
}
