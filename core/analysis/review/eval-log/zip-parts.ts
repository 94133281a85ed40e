/** An `.eval` log: a zip with a member for each sample, read one at a time. */
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import zlib from 'node:zlib';
import { Decompress } from 'fzstd';
import { StudioError } from '../../../base/errors.ts';
import { openZip } from '../../../storage/archive/read-zip.ts';
import {
  fieldsOf,
  itemsOf,
  type LogPart,
  MAX_PART_BYTES,
  parseLogJson,
  requireSmall,
  type SampleKey,
} from './log-json.ts';

const MAX_MEMBERS = 1_000_000;
const [DEFLATE, ZSTANDARD] = [8, 93];
const LOCAL_HEADER = { signature: 0x04034b50, bytes: 30 };
const ZIP64 = { field: 1, inPlaceOfSize: 0xffffffff };
const START = '_journal/start.json';
const SAMPLE = /^samples\/.*\.json$/s;
const JOURNALLED_SUMMARIES = /^_journal\/summaries\/(\d+)\.json$/;

interface Member {
  /** Of its local header. */
  offset: number;
  method: number;
  packedSize: number;
  size: number;
}

/** A sample that was logged again is appended under the same name, and for Inspect the last one counts. */
type Members = Map<string, Member>;

const sampleMember = ({ id, epoch }: Partial<Record<keyof SampleKey, unknown>>): string =>
  `samples/${id}_epoch_${epoch}.json`;

function readAt(file: number, position: number, length: number): Buffer {
  requireSmall(length);
  const bytes = Buffer.allocUnsafe(length);
  if (readSync(file, bytes, 0, length, position) < length) throw new Error('it ends too soon');
  return bytes;
}

async function listedMembers(path: string): Promise<Members> {
  // A sample's id is in its name, and may be one that no file could have.
  const zip = await openZip(path, { decodeStrings: false });
  try {
    const members: Members = new Map();
    for await (const entry of zip.eachEntry()) {
      if (members.size === MAX_MEMBERS) throw new Error(`it has over ${MAX_MEMBERS} members`);
      members.set(String(entry.fileName), {
        offset: entry.relativeOffsetOfLocalHeader,
        method: entry.compressionMethod,
        packedSize: entry.compressedSize,
        size: entry.uncompressedSize,
      });
    }
    return members;
  } finally {
    zip.close();
  }
}

/** A zip's directory is at its end. Without it, each member's own header leads to the next. */
function walkedMembers(file: number): Members {
  const members: Members = new Map();
  const { size: fileSize } = fstatSync(file);
  for (let offset = 0; offset + LOCAL_HEADER.bytes <= fileSize && members.size < MAX_MEMBERS; ) {
    const header = readAt(file, offset, LOCAL_HEADER.bytes);
    const [nameLength, extraLength] = [header.readUInt16LE(26), header.readUInt16LE(28)];
    const start = offset + LOCAL_HEADER.bytes + nameLength + extraLength;
    if (header.readUInt32LE(0) !== LOCAL_HEADER.signature || start > fileSize) break;
    const named = readAt(file, offset + LOCAL_HEADER.bytes, nameLength + extraLength);
    const [name, extra] = [named.toString('utf8', 0, nameLength), named.subarray(nameLength)];
    let [packedSize, size] = [header.readUInt32LE(18), header.readUInt32LE(22)];
    if (size === ZIP64.inPlaceOfSize && extraLength >= 20 && extra.readUInt16LE(0) === ZIP64.field)
      [size, packedSize] = [Number(extra.readBigUInt64LE(4)), Number(extra.readBigUInt64LE(12))];
    if (start + packedSize > fileSize) break;
    // A retry's log begins as a copy of the earlier one, of which only the samples stay.
    if (name === START && members.has(START))
      for (const earlier of members.keys()) if (!SAMPLE.test(earlier)) members.delete(earlier);
    members.set(name, { offset, method: header.readUInt16LE(8), packedSize, size });
    offset = start + packedSize;
  }
  return members;
}

function unpackZstandard(packed: Buffer, size: number): Buffer {
  // Node's own decoder is several times as fast, where there is one, but reads only the first frame.
  const first = zlib.zstdDecompressSync?.(packed, { maxOutputLength: MAX_PART_BYTES });
  if (first?.length === size) return first;
  const pieces: Uint8Array[] = [];
  let total = 0;
  new Decompress((piece) => {
    total += piece.length;
    requireSmall(total);
    pieces.push(piece);
  }).push(packed, true);
  return Buffer.concat(pieces);
}

function memberJson(file: number, { offset, method, packedSize, size }: Member): unknown {
  requireSmall(size);
  const header = readAt(file, offset, LOCAL_HEADER.bytes);
  const start = offset + LOCAL_HEADER.bytes + header.readUInt16LE(26) + header.readUInt16LE(28);
  let bytes = readAt(file, start, packedSize);
  if (method === ZSTANDARD) bytes = unpackZstandard(bytes, size);
  if (method === DEFLATE) bytes = zlib.inflateRawSync(bytes, { maxOutputLength: MAX_PART_BYTES });
  return parseLogJson(bytes.toString());
}

function summaryMembers(members: Members): string[] {
  if (members.has('summaries.json')) return ['summaries.json'];
  const numberOf = (name: string): number => Number(JOURNALLED_SUMMARIES.exec(name)?.[1]);
  return [...members.keys()].filter(numberOf).sort((a, b) => numberOf(a) - numberOf(b));
}

/** `only` chooses one sample and nothing else, or all but the samples. */
export async function* zipParts(
  path: string,
  only?: SampleKey | 'summaries',
): AsyncGenerator<LogPart, void> {
  const file = openSync(path, 'r');
  try {
    const listed = await listedMembers(path).catch(() => undefined);
    if (!listed) yield { type: 'cut', message: 'it ends too soon, or its end is damaged' };
    const members = listed ?? walkedMembers(file);
    const damaged: string[] = [];
    const read = (name: string): unknown => {
      const member = members.get(name);
      try {
        return member && memberJson(file, member);
      } catch (error) {
        if (error instanceof StudioError) throw error;
        damaged.push(name);
        return undefined;
      }
    };

    if (typeof only !== 'object') {
      const header = { ...fieldsOf(read('header.json') ?? read(START)) };
      if (!only) header.reductions = read('reductions.json');
      yield { type: 'header', header };
      const summaries = summaryMembers(members).flatMap((name) => itemsOf(read(name)));
      yield { type: 'summaries', summaries };
    }
    const wanted = typeof only === 'object' ? [sampleMember(only)] : only ? [] : members.keys();
    for (const name of wanted) {
      const json = SAMPLE.test(name) ? read(name) : undefined;
      if (json === undefined) continue;
      const sample = fieldsOf(json);
      // The viewer finds a sample by this name, and Python by what it holds.
      if (name !== sampleMember(sample))
        yield { type: 'inconsistency', message: `The log's ${name} holds another sample.` };
      yield { type: 'sample', sample };
    }
    if (damaged.length > 0) {
      const others = damaged.length > 1 ? `, like ${damaged.length - 1} more` : '';
      yield { type: 'cut', message: `its ${damaged[0]} is damaged or too large${others}` };
    }
  } finally {
    closeSync(file);
  }
}
