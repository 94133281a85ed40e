import type { UnpackOptions } from '../archive/unpack.ts';
import { StudioError } from '../errors.ts';
import { makeScratch, removeScratch } from '../scratch.ts';
import { type Found, findEvidence } from './find-evidence.ts';

export interface Opened {
  found: [Found, ...Found[]];
  /** Where an archive was unpacked. The archive itself is only read. */
  unpacked?: string;
  close(): Promise<void>;
}

/** Finds what is at a path, unpacking it first if it is an archive. */
export async function openEvidence(path: string, options: UnpackOptions = {}): Promise<Opened> {
  const found = await findEvidence(path);
  if (found.length > 1 || found[0].kind !== 'archive') return { found, close: async () => {} };
  const { unpack } = await import('../archive/unpack.ts');
  const unpacked = makeScratch();
  const close = (): Promise<void> => removeScratch(unpacked);
  try {
    await unpack(found[0].path, unpacked, options);
    // An archive in an archive is not opened: each level would multiply the limit on its size.
    const [first, ...others] = (await findEvidence(unpacked, path)).filter(
      ({ kind }) => kind !== 'archive',
    );
    if (first) return { found: [first, ...others], unpacked, close };
    throw new StudioError(
      'not-a-record',
      `${path} holds only other archives.`,
      'Unpack it, and open those.',
    );
  } catch (error) {
    await close();
    throw error;
  }
}

export function onlyOne({ found: [first, ...others] }: Opened, path: string): Found {
  if (others.length === 0) return first;
  const hint = 'Choose one of them, or pass --all to `evidence verify`.';
  throw new StudioError('several-records', `${path} holds ${others.length + 1} records.`, hint);
}
