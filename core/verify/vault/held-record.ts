import { DIGEST, type Entry, ownPath, RECORD_PREFIX } from '../../format/journal/entry.ts';
import type { Source } from '../../format/source.ts';
import type { Digester, Evidence } from '../inputs.ts';
import type { ItemChecker } from './journal.ts';

/** The files of the record that a journal holds: each one's key in the record, and its item's digest. */
export function heldFiles(entries: Entry[]): Map<string, string> {
  const files = new Map<string, string>();
  for (const entry of entries) {
    const path = ownPath(entry);
    const digest = entry.items.content ?? '';
    if (!path.startsWith(RECORD_PREFIX) || !DIGEST.test(digest)) continue;
    const key = path.slice(RECORD_PREFIX.length);
    if (key.split('/').every((part) => !/^\.{0,2}$|[\\:\0]/.test(part))) files.set(key, digest);
  }
  return files;
}

/** The held record, read in place from the vault's items. */
export function heldSource(vault: Source, files: Map<string, string>): Source {
  return {
    location: vault.location,
    list: async (folder) =>
      [...files.keys()].filter((key) => folder === undefined || key.startsWith(`${folder}/`)),
    size: async (key) => (files.has(key) ? vault.size(`items/${files.get(key)}`) : undefined),
    read: (key, offset, into) => vault.read(`items/${files.get(key)}`, offset, into),
  };
}

export function heldRecord(
  vault: Evidence,
  entries: Entry[],
  checkItem: ItemChecker,
): Evidence | undefined {
  const files = heldFiles(entries);
  if (files.size === 0) return undefined;
  // Each of its files was hashed as an item, and is not hashed again.
  const digester: Digester = {
    async digest(key, size) {
      const digest = files.get(key) ?? '';
      const item = await checkItem(digest);
      return typeof item === 'object' && item.size === size ? digest : undefined;
    },
  };
  const source = heldSource(vault.source, files);
  const keys = [...files.keys()];
  return {
    ...vault,
    source,
    keys,
    digester,
    shallow: false,
    acceptsWithheld: true,
    onProgress: undefined,
  };
}
