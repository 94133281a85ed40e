import { createHash } from 'node:crypto';
import { canonicalJson, floatText, stringText } from './canonical-json.ts';
import type { Entry, EntryBody, Seal, Stamp, StreamSummary } from './format.ts';

export function sha256(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex');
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
    return createHash('sha256').update(previous, 'hex').update(entryText(entry)).digest('hex');
  }

  add(entry: Entry): void {
    const { records = 0, chunks = 0, gaps = 0, size = 0 } = this.streams.get(entry.stream) ?? {};
    const isChunk = entry.kind === 'chunk';
    const total = BigInt(size) + BigInt(isChunk ? entry.size : 0);
    this.streams.set(entry.stream, {
      chain: entry.chain,
      records: records + 1,
      chunks: Number(chunks) + (isChunk ? 1 : 0),
      gaps: Number(gaps) + (isChunk ? 0 : 1),
      size: total > Number.MAX_SAFE_INTEGER ? total : Number(total),
    });
  }
}

export function headsOf(seal: Seal): Record<string, string> {
  return Object.fromEntries([...seal.streams].map(([stream, { chain }]) => [stream, chain]));
}
