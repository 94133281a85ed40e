import { canonicalJson, floatText, stringText } from './canonical-json.ts';
import type { Count, Entry, EntryBody, Seal, Stamp, StreamSummary } from './format.ts';

/** Gives hex. */
export type Sha256 = (content: Uint8Array | string) => string;

const DIGEST_BYTES = 32;
const usualLink = new Uint8Array(1024);
const encoder = new TextEncoder();

/** A lowercase hex digit's value. The codes of 0 to 9 are 48 to 57, and of a to f 39 more than 58 to 63. */
const digitAt = (hex: string, at: number): number => (hex.charCodeAt(at) % 39) - 9;

/** The previous link's bytes, then the entry's text, which is ASCII and so a byte a character. */
function linkBytes(previous: string, text: string): Uint8Array {
  const size = DIGEST_BYTES + text.length;
  const bytes = size <= usualLink.length ? usualLink.subarray(0, size) : new Uint8Array(size);
  for (let at = 0; at < DIGEST_BYTES; at += 1)
    bytes[at] = digitAt(previous, 2 * at) * 16 + digitAt(previous, 2 * at + 1);
  encoder.encodeInto(text, bytes.subarray(DIGEST_BYTES));
  return bytes;
}

export function sealDigest(seal: Seal, sha256: Sha256): string {
  return sha256(canonicalJson(seal));
}

function stampText({ wall, monotonic }: Stamp): string {
  const monotonicText = monotonic === null ? 'null' : floatText(monotonic);
  return `{"monotonic":${monotonicText},"wall":${floatText(wall)}}`;
}

/** Equal to `canonicalJson` without `chain`. Spelled out, as it runs for every entry verified. */
function entryText(entry: EntryBody): string {
  const head =
    entry.kind === 'chunk'
      ? `"kind":"chunk","seq":${entry.seq},"sha256":"${entry.sha256}","size":${entry.size}`
      : `"cause":${stringText(entry.cause)},"dropped":${entry.dropped},"kind":"gap","seq":${entry.seq}`;
  const span = `{"end":${stampText(entry.span.end)},"start":${stampText(entry.span.start)}}`;
  return `{${head},"span":${span},"stream":"${entry.stream}"}`;
}

function sum(left: Count, right: Count): Count {
  const total = Number(left) + Number(right);
  return Number.isSafeInteger(total) ? total : BigInt(left) + BigInt(right);
}

export type Totals = StreamSummary & Record<'records' | 'chunks' | 'gaps', number>;

/** The hash chains of one writer: the head and the totals of each stream so far. */
export class Chains {
  readonly streams = new Map<string, Totals>();
  readonly #genesisPrefix: string;
  readonly #sha256: Sha256;

  constructor(writer: string, sha256: Sha256, version = 1) {
    this.#sha256 = sha256;
    this.#genesisPrefix = `inspect-ranges-evidence-v${version}:${writer}:`;
  }

  nextSeq(stream: string): number {
    return this.streams.get(stream)?.records ?? 0;
  }

  /** The link that this entry must carry to come next in its stream. */
  linkFor(entry: EntryBody): string {
    const previous =
      this.streams.get(entry.stream)?.chain ?? this.#sha256(this.#genesisPrefix + entry.stream);
    return this.#sha256(linkBytes(previous, entryText(entry)));
  }

  add(entry: Entry): Totals {
    const { records = 0, chunks = 0, gaps = 0, size = 0 } = this.streams.get(entry.stream) ?? {};
    const isChunk = entry.kind === 'chunk';
    const totals = {
      chain: entry.chain,
      records: records + 1,
      chunks: chunks + (isChunk ? 1 : 0),
      gaps: gaps + (isChunk ? 0 : 1),
      size: isChunk ? sum(size, entry.size) : size,
    };
    this.streams.set(entry.stream, totals);
    return totals;
  }
}

export function headsOf(seal: Seal): Record<string, string> {
  return Object.fromEntries([...seal.streams].map(([stream, { chain }]) => [stream, chain]));
}
