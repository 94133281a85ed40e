import { copyFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DIGEST, type Entry, ownPath, RECORD_PREFIX } from '../../format/journal/entry.ts';
import type { Source } from '../../format/source.ts';

/** The files of the record that a journal holds: each one's key in the record, and its item's. */
export function heldFiles(entries: Entry[]): Map<string, string> {
  const files = new Map<string, string>();
  for (const entry of entries) {
    const path = ownPath(entry);
    const digest = entry.items.content ?? '';
    if (!path.startsWith(RECORD_PREFIX) || !DIGEST.test(digest)) continue;
    const key = path.slice(RECORD_PREFIX.length);
    const isPlain = key.split('/').every((part) => !/^\.{0,2}$|[\\:\0]/.test(part));
    if (isPlain) files.set(key, `items/${digest}`);
  }
  return files;
}

/** The held record, read in place from the vault's items. */
export function heldSource(vault: Source, files: Map<string, string>): Source {
  return {
    location: vault.location,
    list: async (folder) =>
      [...files.keys()].filter((key) => folder === undefined || key.startsWith(`${folder}/`)),
    size: async (key) => (files.has(key) ? vault.size(String(files.get(key))) : undefined),
    read: (key, offset, into) => vault.read(String(files.get(key)), offset, into),
  };
}

/** Writes the held record out as an ordinary record's folder. */
export async function copyHeldRecord(
  vault: string,
  files: Map<string, string>,
  into: string,
): Promise<void> {
  for (const [key, item] of files) {
    await mkdir(dirname(join(into, key)), { recursive: true });
    await copyFile(join(vault, item), join(into, key));
  }
}
