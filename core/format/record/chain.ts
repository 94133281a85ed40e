import { sha256 } from '../../base/sha256.ts';
import { canonicalJson, floatText, stringText } from './canonical-json.ts';
import type { Count, Entry, EntryBody, Seal, Stamp, StreamSummary } from './format.ts';

const DIGEST_BYTES = 32;
const usualLink = Buffer.alloc(1024);

/** An entry's text is ASCII, and so a byte a character. */
function linkAfter(previous: string, text: string): string {
  const size = DIGEST_BYTES + text.length;
  const bytes = size <= usualLink.length ? usualLink.subarray(0, size) : Buffer.alloc(size);
  bytes.write(previous, 'hex');
  bytes.write(text, DIGEST_BYTES, 'latin1');
  return sha256(bytes);
}

export function sealDigest(seal: Seal): string {
  return sha256(canonicalJson(seal));
}

function stampText({ wall, monotonic }: Stamp): string {
  const monotonicText = monotonic === null ? 'null' : floatText(monotonic);
  return `{"monotonic":${monotonicText},"wall":${floatText(wall)}}`;
}

/** Equal to `canonicalJson` without `chain`. Spelled out, as it runs for every entry verified. */
export function entryText(entry: EntryBody): string {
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

/** The hash chains of one writer: the head and the totals of each stream so far. */
export class Chains {
  readonly streams = new Map<string, StreamSummary & { records: number }>();
  readonly #genesisPrefix: string;

  constructor(writer: string, version = 1) {
    this.#genesisPrefix = `inspect-ranges-evidence-v${version}:${writer}:`;
  }

  nextSeq(stream: string): number {
    return this.streams.get(stream)?.records ?? 0;
  }

  /** The link that this entry must carry to come next in its stream. */
  linkFor(entry: EntryBody): string {
    const previous =
      this.streams.get(entry.stream)?.chain ?? sha256(this.#genesisPrefix + entry.stream);
    return linkAfter(previous, entryText(entry));
  }

  add(entry: Entry): void {
    const { records = 0, chunks = 0, gaps = 0, size = 0 } = this.streams.get(entry.stream) ?? {};
    const isChunk = entry.kind === 'chunk';
    this.streams.set(entry.stream, {
      chain: entry.chain,
      records: records + 1,
      chunks: Number(chunks) + (isChunk ? 1 : 0),
      gaps: Number(gaps) + (isChunk ? 0 : 1),
      size: isChunk ? sum(size, entry.size) : size,
    });
  }
}

export function headsOf(seal: Seal): Record<string, string> {
  return Object.fromEntries([...seal.streams].map(([stream, { chain }]) => [stream, chain]));
}
