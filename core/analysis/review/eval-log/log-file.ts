/** A log's file, as Node or a browser reads it. */
import { charactersOf } from '../../../base/bytes.ts';
import { decodeUnicode } from '../../../base/unicode.ts';

export const LOG_HEAD_BYTES = 4096;
export const LOG_MEMBER = /^(?:_journal\/(?:\w+\/)?\w+|samples\/.+_epoch_\d+|\w+)\.json$/s;
/** As Inspect writes it, or with its keys sorted. */
const JSON_LOG = /^\s*\{(?:.*"status"\s*:.*"eval"\s*:\s*\{|.*"eval"\s*:\s*\{\s*"config")/s;
const FIRST_ZIP_MEMBER =
  /^PK.{28}(?:_journal\/|(?:header|summaries|reductions)\.json|samples\/.{1,1000}_epoch_\d+\.json)/s;

export interface ZipMember {
  /** Of its local header. */
  offset: number;
  method: number;
  packedSize: number;
  size: number;
}

export interface LogFile {
  path: string;
  size: number;
  /** Shorter only where the file ends. */
  read(position: number, length: number): Promise<Uint8Array>;
  /** Of a zip, by its directory. */
  members(): AsyncIterable<[name: string, member: ZipMember]>;
  /** Rejects what would be over `limit` bytes. */
  inflate(packed: Uint8Array, limit: number): Promise<Uint8Array>;
  /** A quicker decoder of Zstandard, which may read only the first frame. */
  firstFrame?(packed: Uint8Array, limit: number): Uint8Array | undefined;
}

/** By content, since names change in transit. Undefined for any other file. */
export function formatOfLog(head: Uint8Array): 'eval' | 'json' | undefined {
  if (FIRST_ZIP_MEMBER.test(charactersOf(head))) return 'eval';
  return JSON_LOG.test(decodeUnicode(head)) ? 'json' : undefined;
}
