/** An `.eval` log: a zip with a member for each sample, read one at a time. */
import { concatBytes } from '@noble/hashes/utils.js';
import { Decompress } from 'fzstd';
import { viewOf } from '../../../base/bytes.ts';
import { StudioError } from '../../../base/errors.ts';
import { utf8 } from '../../../base/lines.ts';
import type { LogFile, ZipMember } from './log-file.ts';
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

/** A sample that was logged again is appended under the same name, and for Inspect the last one counts. */
type Members = Map<string, ZipMember>;

const sampleMember = ({ id, epoch }: Partial<Record<keyof SampleKey, unknown>>): string =>
  `samples/${id}_epoch_${epoch}.json`;

async function readAt(file: LogFile, position: number, length: number): Promise<Uint8Array> {
  requireSmall(length);
  const bytes = await file.read(position, length);
  if (bytes.length < length) throw new Error('it ends too soon');
  return bytes;
}

async function listedMembers(file: LogFile): Promise<Members> {
  const members: Members = new Map();
  for await (const [name, member] of file.members()) {
    if (members.size === MAX_MEMBERS) throw new Error(`it has over ${MAX_MEMBERS} members`);
    members.set(name, member);
  }
  return members;
}

/** A zip's directory is at its end. Without it, each member's own header leads to the next. */
async function walkedMembers(file: LogFile): Promise<Members> {
  const members: Members = new Map();
  const { size: fileSize } = file;
  for (let offset = 0; offset + LOCAL_HEADER.bytes <= fileSize && members.size < MAX_MEMBERS; ) {
    const header = viewOf(await readAt(file, offset, LOCAL_HEADER.bytes));
    const [nameLength, extraLength] = [header.getUint16(26, true), header.getUint16(28, true)];
    const start = offset + LOCAL_HEADER.bytes + nameLength + extraLength;
    if (header.getUint32(0, true) !== LOCAL_HEADER.signature || start > fileSize) break;
    const named = await readAt(file, offset + LOCAL_HEADER.bytes, nameLength + extraLength);
    const [name, extra] = [
      utf8.decode(named.subarray(0, nameLength)),
      viewOf(named.subarray(nameLength)),
    ];
    let [packedSize, size] = [header.getUint32(18, true), header.getUint32(22, true)];
    if (
      size === ZIP64.inPlaceOfSize &&
      extraLength >= 20 &&
      extra.getUint16(0, true) === ZIP64.field
    )
      [size, packedSize] = [
        Number(extra.getBigUint64(4, true)),
        Number(extra.getBigUint64(12, true)),
      ];
    if (start + packedSize > fileSize) break;
    // A retry's log begins as a copy of the earlier one, of which only the samples stay.
    if (name === START && members.has(START))
      for (const earlier of members.keys()) if (!SAMPLE.test(earlier)) members.delete(earlier);
    members.set(name, { offset, method: header.getUint16(8, true), packedSize, size });
    offset = start + packedSize;
  }
  return members;
}

function unpackZstandard(file: LogFile, packed: Uint8Array, size: number): Uint8Array {
  const first = file.firstFrame?.(packed, MAX_PART_BYTES);
  if (first?.length === size) return first;
  const pieces: Uint8Array[] = [];
  let total = 0;
  new Decompress((piece) => {
    total += piece.length;
    requireSmall(total);
    pieces.push(piece);
  }).push(packed, true);
  return concatBytes(...pieces);
}

async function memberBytes(
  file: LogFile,
  { offset, method, packedSize, size }: ZipMember,
): Promise<Uint8Array> {
  requireSmall(size);
  const header = viewOf(await readAt(file, offset, LOCAL_HEADER.bytes));
  const start =
    offset + LOCAL_HEADER.bytes + header.getUint16(26, true) + header.getUint16(28, true);
  let bytes = await readAt(file, start, packedSize);
  if (method === ZSTANDARD) bytes = unpackZstandard(file, bytes, size);
  if (method === DEFLATE) bytes = await file.inflate(bytes, MAX_PART_BYTES);
  return bytes;
}

/** The name and content of every member, those that a later one replaced too. */
export async function* zipContents(file: LogFile): AsyncGenerator<Uint8Array, void> {
  for await (const [name, member] of file.members()) {
    yield new TextEncoder().encode(name);
    yield await memberBytes(file, member);
  }
}

function summaryMembers(members: Members): string[] {
  if (members.has('summaries.json')) return ['summaries.json'];
  const numberOf = (name: string): number => Number(JOURNALLED_SUMMARIES.exec(name)?.[1]);
  return [...members.keys()].filter(numberOf).sort((a, b) => numberOf(a) - numberOf(b));
}

/** `only` chooses one sample and nothing else, or all but the samples. */
export async function* zipParts(
  file: LogFile,
  only?: SampleKey | 'summaries',
): AsyncGenerator<LogPart, void> {
  const listed = await listedMembers(file).catch(() => undefined);
  if (!listed) yield { type: 'cut', message: 'it ends too soon, or its end is damaged' };
  const members = listed ?? (await walkedMembers(file));
  const damaged: string[] = [];
  const read = async (name: string): Promise<unknown> => {
    const member = members.get(name);
    try {
      return member && parseLogJson(utf8.decode(await memberBytes(file, member)));
    } catch (error) {
      if (error instanceof StudioError) throw error;
      damaged.push(name);
      return undefined;
    }
  };

  if (typeof only !== 'object') {
    const header = { ...fieldsOf((await read('header.json')) ?? (await read(START))) };
    if (!only) header.reductions = await read('reductions.json');
    yield { type: 'header', header };
    const lists: unknown[][] = [];
    for (const name of summaryMembers(members)) lists.push(itemsOf(await read(name)));
    yield { type: 'summaries', summaries: lists.flat() };
  }
  const wanted = typeof only === 'object' ? [sampleMember(only)] : only ? [] : members.keys();
  for (const name of wanted) {
    const json = SAMPLE.test(name) ? await read(name) : undefined;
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
}
