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
): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, await source.read(key, offset, bytes));
}
