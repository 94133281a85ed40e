/** Reads a record into lanes, and then whatever a run in progress has added to it. */

import { isDate } from '../../base/dates.ts';
import { objectLines } from '../../base/json.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import { chunkKey, type Entry } from '../../format/record/format.ts';
import type { Source } from '../../format/source.ts';
import type { StreamKind } from '../../format/streams/lines.ts';
import { keptSeals } from '../../storage/record/binding.ts';
import { entriesOf } from '../../storage/record/entries.ts';
import { type Digester, inlineDigester, type Options } from '../../verify/inputs.ts';
import type { Coverage } from '../../verify/record/coverage/intervals.ts';
import { asAnchored } from '../../verify/record/seals.ts';
import type { VaultReport } from '../../verify/report.ts';
import { verify } from '../../verify/verify.ts';
import { assess, badgeCards } from '../../verify/words/assess.ts';
import { type ByteFile, fileInSource, readBytes } from '../byte-file.ts';
import type { Citation } from '../citation.ts';
import { LIMITS } from '../limits.ts';
import { originOf } from '../review/anchor-origin.ts';
import { withAnalysis } from '../review/run-analysis.ts';
import { sizeOf } from '../terminal/track.ts';
import type { Size } from '../terminal/types.ts';
import { textOf } from '../unchecked-values.ts';
import { CheckedFile } from './checked-file.ts';
import type { Contents, LaneContents } from './contents.ts';
import { LINE_READERS } from './stream-lines.ts';
import type { LaneKind } from './types.ts';

/** What stands behind a record. With neither, it is the binding that this machine kept, if any. */
interface Backing {
  expectSeals?: ExpectedSeals;
  doubtsSeals?: boolean;
  vault?: VaultReport;
}

interface Chunk {
  file: ByteFile;
  citation: Citation;
  lane: LaneContents;
  wall: number;
}

const LANE_KINDS = new Map<string, LaneKind>(
  Object.entries({
    stages: 'stages',
    terminal: 'terminal',
    pcap: 'segment',
    console: 'console',
    exec: 'exec',
    links: 'exec',
    harness: 'transcript',
    telemetry: 'telemetry',
    probe: 'goals',
    plants: 'goals',
    goals: 'goals',
    challenge: 'goals',
    submissions: 'goals',
    player: 'log',
    oracle: 'log',
  } satisfies Partial<Record<StreamKind | 'goals', LaneKind>>),
);
/** A challenge's three streams tell one story. */
const SHARED_LANES = new Map([
  ['plants', 'challenge'],
  ['submissions', 'challenge'],
]);
/** A guest's links are drawn with its programs. */
const laneOf = (stream: string): string => stream.replace(/^links\//, 'exec/');
/** The pcap header and that of the first packet, whose time tells one capture file from another. */
const CAPTURE_IDENTITY_BYTES = 40;
const COMPARED_BYTES = 2 ** 20;

async function startAlike(first: ByteFile, second: ByteFile, length: number): Promise<boolean> {
  for (let at = 0; at < length; at += COMPARED_BYTES) {
    const size = Math.min(COMPARED_BYTES, length - at);
    if (!(await readBytes(first, at, size)).equals(await readBytes(second, at, size))) return false;
  }
  return true;
}

export class RecordReader {
  readonly #source: Source;
  readonly #contents: Contents;
  readonly #backing: Backing;
  /** By writer, in stored order. */
  readonly #citations = new Map<string, Citation[]>();
  readonly #digests = new Map<string, string | undefined>();
  readonly #captures = new Map<string, { file: ByteFile; whole: number }>();
  readonly #decoders = new Map<LaneContents, InstanceType<typeof TextDecoder>>();
  readonly #unfinishedLines = new Map<LaneContents, Chunk & { text: string }>();
  /** Output is read only when its turn comes, so that it is never all in memory as text. */
  #screenEvents: (Chunk & { event: 'terminal' | 'console' | Size })[] = [];
  #beginning: string | undefined;
  #manifests = 0;
  #isSealed = false;

  constructor(source: Source, contents: Contents, backing: Backing = {}) {
    this.#backing = backing;
    this.#source = source;
    this.#contents = contents;
  }

  get isSealed(): boolean {
    return this.#isSealed;
  }

  /** What tells this record from any other, however much is added to it: how it starts. */
  get beginning(): string {
    return this.#beginning ?? '';
  }

  async hasGrown(): Promise<boolean> {
    return (await this.#source.list('manifests')).length !== this.#manifests;
  }

  /** Only chunks that a manifest names are read, and the record is checked first so as to mark them. */
  async read(options: Pick<Options, 'digester' | 'onProgress'> = {}): Promise<void> {
    const source = this.#source;
    const manifests = await source.list('manifests');
    this.#manifests = manifests.length;
    // The verdict on a sealed record must not rest on hashes taken while it was being written.
    const hasSeal = manifests.some((key) => key.endsWith('/seal.json'));
    const digester = hasSeal ? options.digester : this.#rememberingDigester();
    const { expectSeals: seals, doubtsSeals, vault } = this.#backing;
    const { report, writers } = await verify(
      source,
      { seals, digestOrigin: originOf(!doubtsSeals), keptSeals: vault ? undefined : keptSeals },
      {
        ...withAnalysis,
        ...options,
        format: 'record',
        digester,
        acceptsWithheld: Boolean(vault ?? seals),
      },
    );
    for (const writer of writers) {
      const name = writer.files.writer;
      const citations = this.#citations.get(name) ?? [];
      this.#citations.set(name, citations);
      const checked =
        vault?.ok === false ? { ...writer, goodEntries: 0 } : asAnchored(writer, report);
      for await (const { entry, index, verified } of entriesOf(source, checked)) {
        this.#beginning ??= entry.chain;
        const known = citations[index];
        if (known) known.verified = verified;
        else {
          const sha256 = entry.kind === 'chunk' ? entry.sha256 : '';
          const { stream, seq } = entry;
          const citation = { writer: name, stream, seq: Number(seq), sha256, verified };
          citations.push(citation);
          await this.#take(entry, citation);
        }
      }
    }
    const verdict = vault ?? report;
    this.#contents.badges = verdict.badges;
    this.#contents.verdict = { ...assess(verdict), cards: badgeCards(verdict) };
    this.#isSealed = report.badges.seal !== 'unsealed';
    const unlisted = report.problems.filter(({ kind }) => kind === 'unlisted-file');
    if (this.#isSealed && unlisted[0]) {
      this.#contents.notice(
        `Files outside the chain are unverified and not shown: ${unlisted.length}, such as ${unlisted[0].key}.`,
      );
    }
    if (this.#isSealed && report.badges.integrity === 'intact')
      this.#addUnobserved(report.coverage);
    await this.#finish();
  }

  /** Time in which a source did not prove itself is a gap too, though no writer admitted it. */
  #addUnobserved({ sources }: Coverage): void {
    for (const { stream, uncovered } of sources) {
      const gaps = this.#contents.lanes.get(laneOf(stream))?.gaps;
      for (const { start, end, causes } of uncovered) {
        const isAdmitted = gaps?.some(({ from, to }) => from <= start && to >= end);
        if (!isAdmitted) gaps?.push({ from: start, to: end, cause: causes.join(', '), dropped: 0 });
      }
    }
  }

  #rememberingDigester(): Digester {
    const digester = inlineDigester(this.#source, withAnalysis.hash);
    return {
      digest: async (key, size) => {
        const digest = this.#digests.get(key) ?? (await digester.digest(key, size));
        this.#digests.set(key, digest);
        return digest;
      },
    };
  }

  async #take(entry: Entry, citation: Citation): Promise<void> {
    const contents = this.#contents;
    const { stream, span } = entry;
    const range = { from: span.start.wall, to: span.end.wall };
    contents.include(range.from);
    contents.include(range.to);
    const [family = '', name = family] = stream.split('/');
    const base = family.replace(/-meta$/, '');
    const kind = LANE_KINDS.get(base) ?? (entry.kind === 'gap' ? 'log' : undefined);
    if (!kind && family !== 'clock') return;
    const own =
      base === 'stages' ? `stages/${citation.writer}` : laneOf(stream.replace(family, base));
    const id = SHARED_LANES.get(own) ?? own;
    const title =
      base === 'stages'
        ? citation.writer
        : (SHARED_LANES.get(own) ?? (base === 'harness' ? 'model' : name));
    const lane = kind && contents.lane(id, kind, kind === 'log' ? stream : title);
    lane?.entries.push({ ...range, citation });
    if (entry.kind === 'gap') {
      lane?.gaps.push({ ...range, cause: entry.cause, dropped: Number(entry.dropped) });
      return;
    }
    const key = chunkKey(citation.writer, stream, entry.seq);
    const size = await this.#source.size(key);
    if (size === undefined || (family !== 'pcap' && size > LIMITS.textBytes)) {
      contents.notice(
        `${stream}#${entry.seq} is ${size === undefined ? 'missing' : 'too large'}, and was left out.`,
      );
      return;
    }
    const stored = fileInSource(this.#source, key, size);
    const file = citation.verified ? new CheckedFile(stored, key, entry.sha256) : stored;
    if (file instanceof CheckedFile) contents.chunks.set(citation, file);
    if (!lane) return this.#takeClock(file);
    const wall = isDate(range.to) ? range.to : Math.max(0, contents.end);
    const chunk = { file, citation, lane, wall };
    if (family === 'pcap') return this.#takeCapture(chunk);
    if (family === 'console' || family === 'telemetry')
      contents.doubt('Consoles and logs are dated by the poll that read them', 0);
    if (family === 'terminal' || family === 'console')
      this.#screenEvents.push({ ...chunk, event: family });
    else this.#takeText(family, chunk, await readBytes(file, 0, size));
  }

  async #takeClock(file: ByteFile): Promise<void> {
    for (const { kind, drift_s: drift } of objectLines(await readBytes(file, 0, file.size))) {
      if (kind === 'wall-jump' && typeof drift === 'number')
        this.#contents.doubt("The recorder's wall clock jumped", drift);
    }
  }

  #decode(lane: LaneContents, bytes: Buffer): string {
    const decoder = this.#decoders.get(lane) ?? new TextDecoder();
    this.#decoders.set(lane, decoder);
    return decoder.decode(bytes, { stream: true });
  }

  #takeText(family: string, chunk: Chunk, bytes: Buffer): void {
    const { lane, citation, wall: shipped } = chunk;
    const contents = this.#contents;
    if (family === 'telemetry') {
      const all = (this.#unfinishedLines.get(lane)?.text ?? '') + this.#decode(lane, bytes);
      const end = all.lastIndexOf('\n') + 1;
      const rest = all.slice(end, end + LIMITS.momentCharacters);
      this.#unfinishedLines.set(lane, { ...chunk, text: rest });
      for (const [line] of all.slice(0, end).matchAll(/[^\n]+/g)) {
        // A copy, since a slice would keep the whole chunk that it came from in memory.
        const text = structuredClone(line.replace(/\r$/, ''));
        if (text) contents.add(lane, { kind: 'line', wall: shipped, text, citation });
      }
    } else if (family === 'terminal-meta' || family === 'links' || LINE_READERS.has(family)) {
      const lines = [...objectLines(bytes)];
      if (family === 'exec' || family === 'links')
        contents.witnessed.addEvents(family, lane.name, { citation, lines });
      for (const line of family === 'links' ? [] : lines) {
        const wall = isDate(line.wall) ? line.wall : shipped;
        if (family === 'terminal-meta') contents.witnessed.addTerminalLine(lane.id, line, wall);
        const reader = LINE_READERS.get(line.event === 'marker' ? 'marker' : family);
        if (reader) reader(line, { contents, lane, citation, wall, shipped });
        else {
          const event = sizeOf(line.cols, line.rows);
          lane.guest ||= textOf(line.guest);
          if (event) this.#screenEvents.push({ ...chunk, wall, event });
        }
      }
    }
  }

  async #takeCapture({ file, citation, lane, wall }: Chunk): Promise<void> {
    const { packets } = this.#contents;
    // A snapshot is a prefix of a later chunk, and nothing but its bytes says so.
    const identity = `${lane.id} ${(await readBytes(file, 0, CAPTURE_IDENTITY_BYTES)).toString('hex')}`;
    const earlier = this.#captures.get(identity);
    const repeats =
      earlier && (await startAlike(earlier.file, file, Math.min(earlier.whole, file.size)));
    const skipUntil = repeats ? earlier.whole : 0;
    const before = packets.length;
    const reader = packets.readerOf({ file, segment: lane.name, citation, skipUntil });
    for await (const _ of reader.read());
    if (reader.position < skipUntil) return;
    this.#captures.set(identity, { file, whole: reader.position });
    this.#contents.noteCapture(`${citation.stream}#${citation.seq}`, reader, identity);
    const ahead = packets.length > before ? packets.wall(packets.length - 1) - wall : 0;
    if (ahead > 0) this.#contents.doubt("The capture's clock ran ahead of the recorder's", ahead);
  }

  async #outputOf(
    family: 'terminal' | 'console',
    lane: LaneContents,
    file: ByteFile,
  ): Promise<string> {
    const text = this.#decode(lane, await readBytes(file, 0, file.size));
    // A console that is not a terminal ends its lines with no carriage return.
    return family === 'console' ? text.replace(/\r?\n/g, '\r\n') : text;
  }

  /** Sizes and output come in two streams, which meet here by their times. */
  async #finish(): Promise<void> {
    const contents = this.#contents;
    const latest = new Map<LaneContents, number>();
    for (const item of this.#screenEvents.filter(({ event }) => typeof event === 'string')) {
      item.wall = Math.max(item.wall, latest.get(item.lane) ?? 0);
      latest.set(item.lane, item.wall);
    }
    this.#screenEvents.sort((left, right) => left.wall - right.wall);
    for (const { lane, wall, event, citation, file } of this.#screenEvents) {
      const change = typeof event === 'string' ? await this.#outputOf(event, lane, file) : event;
      contents.trackOf(lane).add(wall, change, citation);
    }
    this.#screenEvents = [];
    if (this.#isSealed) {
      for (const [lane, decoder] of this.#decoders) {
        const rest = decoder.decode();
        if (rest) lane.track?.add(0, rest, lane.entries.at(-1)?.citation);
      }
      for (const [lane, { text, wall, citation }] of this.#unfinishedLines) {
        if (text) contents.add(lane, { kind: 'line', wall, text, citation });
      }
      this.#unfinishedLines.clear();
    }
    contents.settle();
  }
}
