import { open } from 'node:fs/promises';

export type ArchiveKind = 'zip' | 'gzip' | 'tar' | 'age';

/** By content, since names change in transit. */
export async function archiveKind(path: string): Promise<ArchiveKind | undefined> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(512), 0, 512, 0).finally(() => file.close());
  const head = buffer.toString('latin1');
  if (head.startsWith('PK\x03\x04') || head.startsWith('PK\x05\x06')) return 'zip';
  if (head.startsWith('\x1f\x8b')) return 'gzip';
  if (head.startsWith('age-encryption.org/')) return 'age';
  return head.startsWith('ustar', 257) ? 'tar' : undefined;
}
