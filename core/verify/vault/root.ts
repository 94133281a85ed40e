/** Reads a vault's root, and holds the vault's files against what it says of them. */
import { CONVERTED } from '../../base/line-ends.ts';
import { type Entry, JOURNAL_FILE, provisionedImages } from '../../format/journal/entry.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { readWhole } from '../../format/source.ts';
import { ROOT_TIMESTAMP_FILE } from '../../format/timestamp.ts';
import { BUNDLE_FILE, provenanceKey, ROOT_FILE } from '../../format/vault/file-names.ts';
import type { Root } from '../../format/vault/root.ts';
import type { Evidence } from '../inputs.ts';
import type { Report, TimestampReport, VaultProblem } from '../report.ts';
import {
  checkTimestamp,
  heldToClaims,
  secondsOf,
  spanOf,
  type TimestampTrust,
} from '../timestamp/timestamp.ts';
import { emptyError, ITEM_DETAILS, type ItemChecker, type JournalCheck } from './journal.ts';

const ABSENT = 'there is no such file';
const ALTERED = 'it is not the file that the root describes';

export interface SignedRoot {
  root: Root;
  bytes: Uint8Array;
  bundle: Uint8Array;
}

export async function readRoot(
  { source, requireRoomToParse }: Evidence,
  entries: Entry[],
): Promise<SignedRoot | VaultProblem> {
  const bytes = await readWhole(source, ROOT_FILE, LIMITS.manifestBytes);
  const bundle = await readWhole(source, BUNDLE_FILE, LIMITS.bindingBytes);
  if (!bytes) return { kind: 'no-root', key: ROOT_FILE, detail: ABSENT };
  if (!bundle) return { kind: 'no-bundle', key: BUNDLE_FILE, detail: ABSENT };
  // Loaded late, as the library of schemas is slow to load.
  const { parseRoot } = await import('../../format/vault/root.ts');
  const root = parseRoot(bytes, requireRoomToParse);
  if (!root)
    return { kind: 'root-unparseable', key: ROOT_FILE, detail: "it is not a vault's root" };
  if (root.entries === 0 && entries.length === 0) throw emptyError(source);
  return { root, bytes, bundle };
}

function checkJournalFile(root: Root, journal: JournalCheck | undefined): VaultProblem[] {
  const key = JOURNAL_FILE;
  if (!journal) return [{ kind: 'journal-missing', key, detail: ABSENT }];
  if (root.journal_sha256 && journal.digest !== root.journal_sha256) {
    const detail = journal.plainDigest === root.journal_sha256 ? CONVERTED : ALTERED;
    return [{ kind: 'journal-digest', key, detail }];
  }
  if (journal.head === root.chain_head) return [];
  return [{ kind: 'chain-head', key, detail: 'it does not end where the root says' }];
}

/** An item that the root lists is reported once, at the first entry that names it. */
export async function checkJournalAndItems(
  root: Root,
  journal: JournalCheck | undefined,
  checkItem: ItemChecker,
): Promise<VaultProblem[]> {
  const ofChain = journal?.problems ?? [];
  const ofItems = new Map<string, VaultProblem>();
  for (const [digest, size] of Object.entries(root.items)) {
    const item = await checkItem(digest);
    const isWhole = typeof item === 'object';
    if (isWhole && (size === null || size === item.size)) continue;
    const key = `items/${digest}`;
    ofItems.set(key, {
      ...ofChain.find((problem) => problem.key === key),
      kind: isWhole ? 'item-size' : item,
      key,
      digest_prefix: digest.slice(0, 12),
      detail: isWhole ? `it has ${item.size} bytes, not ${size}` : ITEM_DETAILS[item],
    });
  }
  const others = ofChain.filter(({ key }) => !ofItems.has(key));
  return [...checkJournalFile(root, journal), ...ofItems.values(), ...others];
}

/** The root's counts and lists are signed, but could have been signed wrong. */
export function checkClaims(
  root: Root,
  journal: JournalCheck | undefined,
  problems: VaultProblem[],
): VaultProblem[] {
  // A journal that is itself broken shows nothing about them.
  const listed = new Set(Object.keys(root.items).map((digest) => `items/${digest}`));
  if (!journal || problems.some(({ key }) => !listed.has(key))) return [];
  const { entries, items } = journal;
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

export async function checkProvenance(vault: Evidence, root: Root): Promise<VaultProblem[]> {
  const keys = new Set(vault.keys);
  const problems = new Map<string, VaultProblem>();
  for (const { image, provenance_sha256: signed } of root.ranges) {
    if (signed === null) continue;
    // Looked up among the files that are there, so an image's name never becomes a path.
    const key = provenanceKey(image);
    const size = keys.has(key) ? await vault.source.size(key) : undefined;
    if (size === undefined) problems.set(key, { kind: 'provenance-missing', key, detail: ABSENT });
    else if ((await vault.digester.digest(key, size)) !== signed)
      problems.set(key, { kind: 'provenance-altered', key, detail: ALTERED });
  }
  return [...problems.values()];
}

export async function checkRootTimestamp(
  { source, hash }: Evidence,
  { root, bytes }: SignedRoot,
  entries: Entry[],
  record: Report | undefined,
  trust: TimestampTrust,
): Promise<TimestampReport | undefined> {
  const response = await readWhole(source, ROOT_TIMESTAMP_FILE, LIMITS.bindingBytes);
  const stamp = await checkTimestamp(response, hash.of(bytes), trust);
  if (!stamp) return undefined;
  const claims = [root.sealed_at, ...entries.map(({ ts }) => ts)].map(secondsOf);
  return heldToClaims(stamp, record ? [...claims, spanOf(record).end] : claims);
}
