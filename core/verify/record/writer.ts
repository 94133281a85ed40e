/** Checks one writer against itself: its seal, its parts, each link and each chunk. */
import { StudioError } from '../../base/errors.ts';
import { CONVERTED, withPlainLineEnds } from '../../base/line-ends.ts';
import { Chains, type Sha256, sealDigest, type Totals } from '../../format/record/chain.ts';
import { chunkKey, type Entry, partKey, type Seal, sealKey } from '../../format/record/format.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { readPart, readSeal, type WriterFiles } from '../../format/record/manifest.ts';
import type { WithheldList } from '../../format/record/withheld.ts';
import { readRange } from '../../format/source.ts';
import type { ChunkFile, Evidence } from '../inputs.ts';
import {
  type Break,
  type BreakKind,
  blankWriterReport,
  type StreamReport,
  type WriterReport,
} from '../report.ts';
import { type WithheldGap, withheldGap } from './withheld.ts';

interface Chunks {
  /** The chunk files that no entry has named so far. Checking removes those that it reaches. */
  unnamedChunks: Set<string>;
  hashesNow(stream: string): boolean;
  onHashed(size: number): void;
  /** Called for each entry that has passed every check here. */
  onGood(entry: Entry): void;
  withheld?: { chunks: Set<string>; starts: WithheldList['starts'] };
}

export interface WriterCheck {
  files: WriterFiles;
  report: WriterReport;
  /** How many entries, in stored order, passed every check before the first break. */
  goodEntries: number;
  /** Gaps that come before the stored entries and count among the good ones, and those in place of chunks, by key. */
  withheld: { starts: WithheldGap[]; chunks: Map<string, WithheldGap> };
}

type Fault = Pick<Break, 'kind' | 'key' | 'detail'> & Partial<Pick<Break, 'stream' | 'seq'>>;
type Chunk = Extract<Entry, { kind: 'chunk' }>;
type DueFile = ChunkFile & { isDue: boolean };

interface OpenPart {
  key: string;
  entries: Entry[];
  /** By entry. A gap has none. */
  files: (DueFile | undefined)[];
}

const LATER_VERSIONS = [2, 3, 4, 5, 6, 7, 8, 9];

function faultAt(entry: Entry, kind: BreakKind, key: string, detail: string): Fault {
  return { kind, key, detail, stream: entry.stream, seq: Number(entry.seq) };
}

// The only version marker is inside the genesis. A newer record must not be called altered.
function refuseLaterVersion(writer: string, first: Entry, sha256: Sha256): void {
  const linkIn = (version: number): string => new Chains(writer, sha256, version).linkFor(first);
  const version = LATER_VERSIONS.find((later) => linkIn(later) === first.chain);
  if (version === undefined) return;
  throw new StudioError(
    'unsupported-version',
    `This record is in version ${version} of the format, and Range Studio reads version 1.`,
    'Update Range Studio, or verify it with the tool that wrote it.',
  );
}

function compareWithSeal(seal: Seal, parts: number, chains: Chains): Fault | undefined {
  const key = sealKey(seal.writer);
  if (seal.parts !== parts) {
    const detail = `the seal counts ${seal.parts} parts, and ${parts} are present`;
    return { kind: 'seal-parts', key, detail };
  }
  const names = new Set([...seal.streams.keys(), ...chains.streams.keys()]);
  const odd = [...names].filter((name) => seal.streams.has(name) !== chains.streams.has(name));
  if (odd.length > 0) {
    const detail = `the seal and the parts do not both have ${odd.slice(0, 5).join(', ')}`;
    return { kind: 'seal-counts', key, detail };
  }
  for (const [stream, sealed] of seal.streams) {
    const found = chains.streams.get(stream);
    if (sealed.chain !== found?.chain) {
      const detail = `the seal has the head ${sealed.chain}; the chain ends in ${found?.chain}`;
      return { kind: 'seal-chain-head', key, detail, stream };
    }
    for (const total of ['records', 'chunks', 'gaps', 'size'] as const) {
      if (sealed[total] === found[total]) continue;
      const detail = `the seal has ${total} ${sealed[total]}; the chain gives ${found[total]}`;
      return { kind: 'seal-counts', key, detail, stream };
    }
  }
  return undefined;
}

async function wasConverted(
  { source, hash }: Evidence,
  key: string,
  size: number,
  entry: Chunk,
): Promise<boolean> {
  if (size > Math.min(2 * Number(entry.size), LIMITS.payloadBytes)) return false;
  const plain = withPlainLineEnds(await readRange(source, key, 0, size));
  return plain !== undefined && hash.of(plain) === entry.sha256;
}

export class WriterChecker {
  readonly #files: WriterFiles;
  readonly #record: Evidence;
  readonly #chunks: Chunks;
  readonly #report: WriterReport;
  readonly #chains: Chains;
  readonly #streams = new Map<string, StreamReport>();
  readonly #withheld: WriterCheck['withheld'] = { starts: [], chunks: new Map() };
  /** By stream, each withheld start whose end is not yet known. */
  readonly #openStarts = new Map<string, WithheldGap>();
  #lastGood: { entry: Entry; key: string } | undefined;
  #goodEntries = 0;
  #sealedAt = 0;

  constructor(files: WriterFiles, record: Evidence, chunks: Chunks) {
    this.#files = files;
    this.#record = record;
    this.#chunks = chunks;
    this.#report = blankWriterReport(files.writer);
    this.#chains = new Chains(files.writer, record.hash.of);
  }

  async run(): Promise<WriterCheck> {
    this.#skipWithheldStarts();
    const fault = await this.#firstFault();
    this.#widenWithheldStarts();
    const report = { ...this.#report, streams: Object.fromEntries(this.#streams) };
    if (fault) {
      const { kind, key, detail, stream = null, seq = null } = fault;
      const good = this.#lastGood;
      const neighborhood = good
        ? `${good.entry.stream}#${good.entry.seq} (${good.entry.kind}) in ${good.key}`
        : null;
      report.first_break = { kind, key, detail, stream, seq, neighborhood };
    }
    return { files: this.#files, report, goodEntries: this.#goodEntries, withheld: this.#withheld };
  }

  /** Each chain goes on from the link that is stated for it, which only its seal can bear out. */
  #skipWithheldStarts(): void {
    const starts = this.#files.hasSeal ? (this.#chunks.withheld?.starts ?? []) : [];
    for (const { writer, stream, ...totals } of starts) {
      if (writer !== this.#files.writer || this.#chains.streams.has(stream)) continue;
      this.#chains.streams.set(stream, totals);
      const span = { start: { wall: 0, monotonic: null }, end: { wall: 0, monotonic: null } };
      const gap = withheldGap(
        { stream, seq: 0, chain: totals.chain, span },
        totals.records,
        totals.size,
      );
      this.#withheld.starts.push(gap);
      this.#openStarts.set(stream, gap);
      this.#goodEntries += 1;
      this.#chunks.onGood(gap);
    }
  }

  /** Their times went with them. They last from the writer's first entry to the stream's next, or to the end. */
  #widenWithheldStarts(): void {
    const streams = [...this.#streams.values()];
    const first = streams.reduce((time, one) => Math.min(time, one.wall_start), this.#sealedAt);
    for (const { stream, span } of this.#withheld.starts) {
      span.start.wall = first;
      if (this.#openStarts.has(stream)) span.end.wall = this.#sealedAt;
    }
  }

  async #firstFault(): Promise<Fault | undefined> {
    const { writer, hasSeal, partKeys } = this.#files;
    const key = sealKey(writer);
    const { source, requireRoomToParse } = this.#record;
    const { value: seal, fault } = hasSeal ? await readSeal(source, key, requireRoomToParse) : {};
    if (fault) return { kind: 'seal-unparseable', key, detail: fault };
    if (seal && seal.writer !== writer) {
      return { kind: 'seal-writer-mismatch', key, detail: `it is the seal of "${seal.writer}"` };
    }
    if (seal) this.#noteSeal(seal);
    let ahead = this.#openPart(0);
    for (let index = 0; index < partKeys.length; index += 1) {
      const part = await ahead;
      // A part ahead, so that other threads have chunks to hash while this one reads a manifest.
      ahead = this.#openPart(index + 1);
      // What cannot be read is an error only if the check gets that far.
      await ahead.catch(() => {});
      const partFault = part && ('kind' in part ? part : await this.#checkPart(part));
      if (partFault) return partFault;
      this.#report.parts += 1;
    }
    return seal && compareWithSeal(seal, this.#report.parts, this.#chains);
  }

  /** Reads a part, and tells the digester of its chunks. Undefined past the last. */
  async #openPart(index: number): Promise<OpenPart | Fault | undefined> {
    const { writer, partKeys } = this.#files;
    const { source, digester, requireRoomToParse } = this.#record;
    const { unnamedChunks, hashesNow } = this.#chunks;
    const key = partKeys[index];
    if (key === undefined) return undefined;
    if (key !== partKey(writer, index)) {
      return { kind: 'part-sequence', key, detail: `${partKey(writer, index)} should come next` };
    }
    const { value: part, fault } = await readPart(source, key, requireRoomToParse);
    if (!part) return { kind: 'manifest-unparseable', key, detail: fault };
    if (part.writer !== writer || part.part !== index) {
      const detail = `it says that it is part ${part.part} of "${part.writer}"`;
      return { kind: 'part-sequence', key, detail };
    }
    const files = part.records.map((entry) => {
      if (entry.kind === 'gap') return undefined;
      const { stream, seq, size } = entry;
      return { key: chunkKey(writer, stream, seq), size: Number(size), isDue: hashesNow(stream) };
    });
    digester.expect?.(
      files.filter((file): file is DueFile => Boolean(file?.isDue && unnamedChunks.has(file.key))),
    );
    return { key, entries: part.records, files };
  }

  async #checkPart({ key, entries, files }: OpenPart): Promise<Fault | undefined> {
    for (const [at, entry] of entries.entries()) {
      const fault =
        this.#checkLink(entry, key) ??
        (entry.kind === 'chunk' && (await this.#checkChunk(entry, files[at] as DueFile)));
      if (fault) return fault;
      this.#lastGood = { entry, key };
      this.#goodEntries += 1;
      this.#chunks.onGood(this.#withheld.chunks.get(files[at]?.key ?? '') ?? entry);
    }
    return undefined;
  }

  #checkLink(entry: Entry, key: string): Fault | undefined {
    const next = this.#chains.nextSeq(entry.stream);
    if (entry.seq !== next) {
      const detail = `entry ${entry.seq} stands where ${next} should`;
      return faultAt(entry, 'record-sequence', key, detail);
    }
    const link = this.#chains.linkFor(entry);
    if (entry.chain !== link) {
      if (this.#goodEntries === 0)
        refuseLaterVersion(this.#files.writer, entry, this.#record.hash.of);
      return faultAt(entry, 'chain', key, `its link is ${entry.chain}; its values hash to ${link}`);
    }
    this.#noteEntry(entry, this.#chains.add(entry));
    return undefined;
  }

  async #checkChunk(entry: Chunk, { key, size, isDue }: DueFile): Promise<Fault | undefined> {
    const { source, digester, shallow } = this.#record;
    const exists = this.#chunks.unnamedChunks.delete(key);
    if (!exists && this.#chunks.withheld?.chunks.has(key)) {
      this.#withheld.chunks.set(key, withheldGap(entry, 1, size));
      return undefined;
    }
    if (shallow) return undefined;
    if (!exists)
      return faultAt(entry, 'chunk-missing', key, 'the chain names it, and it is absent');
    if (!isDue) return undefined;
    const digest = await digester.digest(key, size);
    this.#chunks.onHashed(size);
    if (digest === entry.sha256) return undefined;
    if (digest === undefined) {
      const actual = (await source.size(key)) ?? 0;
      const detail = (await wasConverted(this.#record, key, actual, entry))
        ? CONVERTED
        : `the chain says ${entry.size} bytes; the file has ${actual}`;
      return faultAt(entry, 'chunk-size', key, detail);
    }
    const detail = `the chain says ${entry.sha256}; the file hashes to ${digest}`;
    return faultAt(entry, 'chunk-digest', key, detail);
  }

  #noteSeal(seal: Seal): void {
    this.#sealedAt = seal.sealed_at.wall;
    Object.assign(this.#report, {
      sealed: true,
      seal_status: seal.status,
      seal_digest: sealDigest(seal, this.#record.hash.of),
      lease_id: seal.lease_id,
      sample_id: seal.sample_id,
    });
  }

  #noteEntry(entry: Entry, { records, chunks, gaps, size }: Totals): void {
    const { stream, span } = entry;
    const withheld = this.#openStarts.get(stream);
    if (withheld && this.#openStarts.delete(stream)) withheld.span.end = span.start;
    const times = { wall_start: span.start.wall, wall_end: span.end.wall };
    const before = this.#streams.get(stream) ?? times;
    const wall_start = Math.min(before.wall_start, times.wall_start);
    const wall_end = Math.max(before.wall_end, times.wall_end);
    this.#streams.set(stream, { records, chunks, gaps, size: Number(size), wall_start, wall_end });
    if (entry.kind === 'chunk') return;
    const [seq, dropped] = [Number(entry.seq), Number(entry.dropped)];
    this.#report.gaps.push({ stream, seq, cause: entry.cause, dropped, ...times });
  }
}
