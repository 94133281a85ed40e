/**
 * format/ has every stored shape, for its writers and its readers alike, and does no I/O. Evidence is
 * a record (record/, with its lines in streams/), a journal, or a vault, which is a signed journal.
 * A receipt is a signed statement about a record. The other files are the shapes of local state.
 */
import { JOURNAL_FILE } from './journal/entry.ts';
import { BUNDLE_FILE, ROOT_FILE } from './vault/file-names.ts';

export type EvidenceFormat = 'record' | 'journal' | 'vault';

/** What a folder is, by the names in it. */
export function folderFormat(folder: string, names: string[]): EvidenceFormat | undefined {
  const hasJournal = names.includes(JOURNAL_FILE);
  if (names.includes(BUNDLE_FILE) || (hasJournal && names.includes(ROOT_FILE))) return 'vault';
  const vaultNames = [JOURNAL_FILE, ROOT_FILE, 'items'];
  if (folder.endsWith('.vault') && names.some((name) => vaultNames.includes(name))) return 'vault';
  // After the vault's signs, or a record copied into a vault would be verified in its place.
  if (names.includes('manifests')) return 'record';
  return hasJournal ? 'journal' : undefined;
}
