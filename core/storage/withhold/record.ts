/** A record as its reviewer will get it: the same seals, without what is to be withheld. */
import { setImmediate } from 'node:timers/promises';
import { objectLines } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { canonicalJson } from '../../format/record/canonical-json.ts';
import { Chains } from '../../format/record/chain.ts';
import {
  chunkKey,
  type Entry,
  type Part,
  type Stamp,
  sealKey,
  WITHHELD_FILE,
} from '../../format/record/format.ts';
import { eachFrame } from '../../format/record/frames.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { findWriters, readPart, readSeal, type WriterFiles } from '../../format/record/manifest.ts';
import type { WithheldList } from '../../format/record/withheld.ts';
import { baseName, readWhole, type Source } from '../../format/source.ts';
import { NEVER_WITHHELD, SCORE_EVENTS } from '../../verify/record/withheld.ts';
import { bitsIn, SALT_BITS } from '../record/salt.ts';
import { cannotWithhold, type Withholder } from './request.ts';
import { Connections } from './tcp.ts';
import { asCharacters } from './values.ts';

/** Each frame has a time to the microsecond, so a chunk of this many can keep its digest. */
const FRAMES_THAT_HIDE = 6;
/** The recorder's own bookkeeping, which a span of time leaves alone. */
const APPARATUS =
  /^(?:eval|coverage|challenge|heartbeat|clock|stages|verify|draws|casts|(?:exec|telemetry)-meta)(?:\/|$)/;

interface Stream {
  source: Source;
  writer: string;
  name: string;
  entries: Entry[];
  /** The stamps that another of its writer's streams gives away, by `stampKey`. */
  shared: Set<string>;
}

const stampKey = ({ wall, monotonic }: Stamp): string => `${wall} ${monotonic}`;

async function bytesOf({ source, writer, name }: Stream, at: number): Promise<Uint8Array> {
  // Reading blocks, and a studio has windows to serve.
  await setImmediate();
  return (
    (await readWhole(source, chunkKey(writer, name, at), LIMITS.payloadBytes)) ?? new Uint8Array()
  );
}

/** The entries that hold any part of a value, of those that are not gone already. */
async function holdersIn(
  stream: Stream,
  gone: Set<number>,
  { finder }: Withholder,
): Promise<Set<number>> {
  const holders = new Set<number>();
  const search = finder.search(holders);
  const connections = new Connections(() => finder.search(holders));
  // After its declaration it has only clocks and nonces, in which a short number turns up by chance.
  const searched = stream.name === 'coverage' ? stream.entries.slice(0, 1) : stream.entries;
  for (const [at, { kind }] of finder.isEmpty ? [] : searched.entries()) {
    if (kind !== 'chunk' || gone.has(at)) continue;
    const bytes = await bytesOf(stream, at);
    search(asCharacters(bytes), at);
    eachFrame(bytes, (frame) => connections.add(frame, at));
  }
  connections.end();
  return holders;
}

async function chosenIn(
  stream: Stream,
  withholder: Withholder,
  isWanted: boolean,
): Promise<number[]> {
  const { name, entries } = stream;
  const open = entries.slice(0, (await roomIn(stream)) || entries.length - 1);
  const chosen = new Set<number>();
  for (const [at, { kind, span }] of open.entries()) {
    const isInSpan = !APPARATUS.test(name) && withholder.wantsTime(span.start.wall, span.end.wall);
    if (kind === 'chunk' && (isWanted || isInSpan)) chosen.add(at);
  }
  // Again until none is found, since a segment that was sent twice is searched only the first time.
  for (let holders = await holdersIn(stream, chosen, withholder); holders.size > 0; ) {
    for (const at of holders) chosen.add(at);
    holders = await holdersIn(stream, chosen, withholder);
  }
  return [...chosen].sort((left, right) => left - right);
}

async function canKeepDigest(stream: Stream, at: number): Promise<boolean> {
  let frames = 0;
  if (stream.name.startsWith('pcap/')) eachFrame(await bytesOf(stream, at), () => void frames++);
  return frames >= FRAMES_THAT_HIDE;
}

/** How many of its entries may go, from its start. */
async function roomIn(stream: Stream): Promise<number> {
  const { name, entries } = stream;
  // Whether the player was stopped decides whether a score counts.
  const event = name === 'player' ? 'ended' : SCORE_EVENTS.get(name);
  if (event === undefined) return NEVER_WITHHELD.includes(name) ? 0 : entries.length;
  const last = [...objectLines(await bytesOf(stream, entries.length - 1))].at(-1);
  if (last?.event === event) return entries.length - 1;
  return SCORE_EVENTS.has(name) ? 0 : entries.length;
}

/** How many entries must go from its start before their times make a guess hopeless. One, if it is salted. */
function entriesThatHide({ entries, shared }: Stream): number {
  const counted = new Set<string>();
  let bits = 0;
  for (const [at, { span }] of entries.entries()) {
    for (const stamp of [span.start, span.end]) {
      if (!counted.has(stampKey(stamp)) && !shared.has(stampKey(stamp))) bits += bitsIn(stamp);
      counted.add(stampKey(stamp));
    }
    // The next entry stays, and may start when this one ends.
    const next = entries[at + 1]?.span.start;
    const isEndShown = next && stampKey(next) === stampKey(span.end) && !shared.has(stampKey(next));
    if (bits - (isEndShown ? bitsIn(next) : 0) >= SALT_BITS) return at + 1;
  }
  return Number.POSITIVE_INFINITY;
}

/** How many entries go from its start, and which later chunks go. */
async function cutsIn(
  stream: Stream,
  withholder: Withholder,
  isWanted: boolean,
): Promise<{ start: number; chunks: number[] }> {
  const chosen = await chosenIn(stream, withholder, isWanted);
  if (chosen.length === 0) return { start: 0, chunks: [] };
  const room = await roomIn(stream);
  if ((chosen.at(-1) ?? 0) >= room) {
    const why = `It would take withholding the end of the stream ${stream.name} of ${baseName(stream.source.location)}, which shows the sample or its score.`;
    throw cannotWithhold(why, 'Leave out the value that is there, or keep the whole record back.');
  }
  let start = 0;
  for (const at of chosen) if (!(await canKeepDigest(stream, at))) start = at + 1;
  if (start > 0) start = Math.max(start, entriesThatHide(stream));
  if (start > room) {
    const why = `The stream ${stream.name} of ${baseName(stream.source.location)} is short and was recorded with no salt, so its seal would let a weak password be guessed.`;
    const hint = 'Seal with that left in, keep the whole record back, or record the run again.';
    throw cannotWithhold(why, hint);
  }
  return { start, chunks: chosen.filter((at) => at >= start) };
}

async function partsOf(source: Source, { partKeys }: WriterFiles): Promise<Map<string, Part>> {
  const parts = new Map<string, Part>();
  for (const key of partKeys) {
    const { value } = await readPart(source, key);
    if (value) parts.set(key, value);
  }
  return parts;
}

function streamsIn(source: Source, writer: string, parts: Iterable<Part>): Stream[] {
  const byName = new Map<string, Entry[]>();
  const [firstUser, shared] = [new Map<string, string>(), new Set<string>()];
  for (const { records } of parts) {
    for (const entry of records) {
      if (!byName.get(entry.stream)?.push(entry)) byName.set(entry.stream, [entry]);
      for (const key of [entry.span.start, entry.span.end].map(stampKey)) {
        if (!firstUser.has(key)) firstUser.set(key, entry.stream);
        if (firstUser.get(key) !== entry.stream) shared.add(key);
      }
    }
  }
  return [...byName].map(([name, entries]) => ({ source, writer, name, entries, shared }));
}

function startOf(
  { writer, name: stream, entries }: Stream,
  count: number,
): WithheldList['starts'][number] {
  const chains = new Chains(writer, sha256);
  const [totals] = entries
    .slice(0, count)
    .map((entry) => chains.add(entry))
    .slice(-1);
  return { writer, stream, ...(totals as NonNullable<typeof totals>), size: Number(totals?.size) };
}

function viewOf(source: Source, keys: string[], rewritten: Map<string, Buffer>): Source {
  const present = new Set([...keys, ...rewritten.keys()]);
  return {
    location: source.location,
    list: async (folder) =>
      [...present].filter((key) => folder === undefined || key.startsWith(`${folder}/`)),
    size: async (key) =>
      present.has(key) ? (rewritten.get(key)?.length ?? source.size(key)) : undefined,
    async read(key, offset, into) {
      return rewritten.get(key)?.subarray(offset).copy(into) ?? source.read(key, offset, into);
    },
  };
}

interface Options {
  /** Streams to withhold besides those that were asked for, if it has them. */
  also?: string[];
}

/** `keys` are the files of a record that verifies. The copy has a `WITHHELD_FILE` if anything went. */
export async function withholdFromRecord(
  source: Source,
  keys: string[],
  withholder: Withholder,
  { also = [] }: Options = {},
): Promise<Source> {
  const list: WithheldList = { version: 1, chunks: [], starts: [], files: [] };
  const [gone, rewritten] = [new Set<string>(), new Map<string, Buffer>()];
  let isTerminalCut = false;
  for (const files of findWriters(keys)) {
    const { writer, hasSeal } = files;
    const parts = await partsOf(source, files);
    const streams = streamsIn(source, writer, parts.values());
    const seal = hasSeal ? (await readSeal(source, sealKey(writer))).value : undefined;
    const names = [seal?.lease_id, seal?.sample_id, ...streams.map(({ name }) => name)];
    if (withholder.finder.isIn(names.join('|')))
      throw cannotWithhold(
        'A value is part of the name of a run, a sample or a stream, which a seal covers.',
        'Leave that value out.',
      );
    const starts = new Map<string, number>();
    for (const stream of streams) {
      const { name } = stream;
      const { start, chunks } = await cutsIn(
        stream,
        withholder,
        withholder.wantsStream(name) || also.includes(name),
      );
      if (start + chunks.length === 0) continue;
      if (!seal)
        throw cannotWithhold(
          `${baseName(source.location)} has no seal to check the rest against.`,
          'Seal it with `range-studio reaper` first.',
        );
      if (start > 0) list.starts.push(startOf(stream, start));
      starts.set(name, start);
      for (let at = 0; at < start; at++) gone.add(chunkKey(writer, name, at));
      for (const at of chunks) list.chunks.push(chunkKey(writer, name, at));
      isTerminalCut ||= name.startsWith('terminal') || name === 'casts';
    }
    for (const [key, part] of parts) {
      const records = part.records.filter(({ stream, seq }) => seq >= (starts.get(stream) ?? 0));
      if (records.length < part.records.length)
        rewritten.set(key, Buffer.from(canonicalJson({ ...part, records })));
    }
  }
  // A cast repeats its terminal, in pieces that cannot be searched as one.
  for (const key of keys.filter((one) => !/^(?:chunks|manifests)\//.test(one)))
    if ((await withholder.finder.isInFile(source, key)) || isTerminalCut) list.files.push(key);
  for (const key of [...list.chunks, ...list.files]) gone.add(key);
  if (gone.size > 0)
    rewritten.set(WITHHELD_FILE, Buffer.from(`${JSON.stringify(list, null, 2)}\n`));
  return viewOf(
    source,
    keys.filter((key) => !gone.has(key)),
    rewritten,
  );
}
