import { StudioError } from '../base/errors.ts';

/** What verification and replay read through. Keys are relative paths that always use `/`. */
export interface Source {
  readonly location: string;
  /** Every file, or those under one top folder, in no set order. */
  list(folder?: string): Promise<string[]>;
  /** Undefined when there is no such file. */
  size(key: string): Promise<number | undefined>;
  /** Fills `into` from `offset` on, and returns how much. Less than all means the file ended. */
  read(key: string, offset: number, into: Uint8Array): Promise<number>;
}

export async function readRange(
  source: Source,
  key: string,
  offset: number,
  length: number,
): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  return bytes.subarray(0, await source.read(key, offset, bytes));
}

/** A whole file of at most `limit` bytes, or undefined when there is none. */
export async function readWhole(
  source: Source,
  key: string,
  limit: number,
): Promise<Uint8Array | undefined> {
  const size = await source.size(key);
  if (size === undefined) return undefined;
  if (size <= limit) return readRange(source, key, 0, size);
  const message = `${key} in ${source.location} is over the limit of ${limit} bytes.`;
  throw new StudioError('record-too-large', message, 'Ask whoever sent it how it was made.');
}

/** The last part of a location, whichever system wrote it. */
export function baseName(location: string): string {
  return location.split(/[\\/]/).findLast(Boolean) ?? '';
}
