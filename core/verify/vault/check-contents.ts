/** Holds a vault's files against what its root says of them. */

import { CONVERTED } from '../../base/line-ends.ts';
import { JOURNAL_FILE } from '../../format/journal/entry.ts';
import type { Source } from '../../format/source.ts';
import { ROOT_FILE } from '../../format/vault/file-names.ts';
import { provenanceKey, provisionedImages, type Root } from '../../format/vault/root.ts';
import { ITEM_DETAILS, type ItemChecker, type JournalCheck } from '../journal/check-journal.ts';
import type { Digester } from '../record/digester.ts';
import type { VaultProblem } from './report.ts';

export function journalFileProblems(root: Root, journal: JournalCheck | undefined): VaultProblem[] {
  const key = JOURNAL_FILE;
  if (!journal) return [{ kind: 'journal-missing', key, detail: 'there is no such file' }];
  if (root.journal_sha256 && journal.digest !== root.journal_sha256) {
    const wasConverted = journal.plainDigest === root.journal_sha256;
    const detail = wasConverted ? CONVERTED : 'it is not the file that the root describes';
    return [{ kind: 'journal-digest', key, detail }];
  }
  if (journal.head === root.chain_head) return [];
  return [{ kind: 'chain-head', key, detail: 'it does not end where the root says' }];
}

export async function itemProblems(root: Root, checkItem: ItemChecker): Promise<VaultProblem[]> {
  const problems: VaultProblem[] = [];
  for (const [digest, size] of Object.entries(root.items)) {
    const which = { key: `items/${digest}`, digest_prefix: digest.slice(0, 12) };
    const state = await checkItem(digest);
    if (typeof state === 'string') {
      problems.push({ kind: state, ...which, detail: ITEM_DETAILS[state] });
    } else if (size !== null && size !== state.size) {
      problems.push({
        kind: 'item-size',
        ...which,
        detail: `it has ${state.size} bytes, not ${size}`,
      });
    }
  }
  return problems;
}

/** The root's counts and lists are signed, but could have been signed wrong. */
export function claimProblems(root: Root, { entries, items }: JournalCheck): VaultProblem[] {
  const images = provisionedImages(entries);
  const details = [
    entries.length !== root.entries &&
      `it claims ${root.entries} entries; the journal has ${entries.length}`,
    (images.size !== root.ranges.length ||
      root.ranges.some(({ clone, image }) => images.get(clone) !== image)) &&
      'its clones and images are not those that the journal provisioned',
    [...items].some((digest) => !Object.hasOwn(root.items, digest)) &&
      'it leaves out an item that the journal names',
  ];
  return details.flatMap((detail) =>
    detail ? [{ kind: 'root-mismatch', key: ROOT_FILE, detail }] : [],
  );
}

export async function provenanceProblems(
  root: Root,
  { source, keys, digester }: { source: Source; keys: Set<string>; digester: Digester },
): Promise<VaultProblem[]> {
  const problems = new Map<string, VaultProblem>();
  for (const { image, provenance_sha256: signed } of root.ranges) {
    if (signed === null) continue;
    // Looked up among the files that are there, so an image's name never becomes a path.
    const key = provenanceKey(image);
    const size = keys.has(key) ? await source.size(key) : undefined;
    if (size === undefined) {
      problems.set(key, { kind: 'provenance-missing', key, detail: 'there is no such file' });
    } else if ((await digester.digest(key, size)) !== signed) {
      problems.set(key, {
        kind: 'provenance-altered',
        key,
        detail: 'it is not the file that the root describes',
      });
    }
  }
  return [...problems.values()];
}

export function unlistedProblems(keys: Set<string>, listed: string[]): VaultProblem[] {
  const known = new Set(listed);
  return [...keys]
    .filter((key) => !known.has(key))
    .sort()
    .map((key) => ({ kind: 'unlisted-file', key, detail: 'no hash covers this file' }));
}
