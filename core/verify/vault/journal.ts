/** Replays a journal's chain, checks the items that it names, and adds up its approvals. */
import { StudioError } from '../../base/errors.ts';
import { withPlainLineEnds } from '../../base/line-ends.ts';
import { LONGEST_LINE, linesOf } from '../../base/lines.ts';
import { lineHash } from '../../format/journal/chain.ts';
import {
  asEntry,
  DIGEST,
  type Entry,
  JOURNAL_FILE,
  MAX_JOURNAL_BYTES,
  ZERO_HASH,
} from '../../format/journal/entry.ts';
import { readWhole, type Source } from '../../format/source.ts';
import type { Evidence, Platform } from '../inputs.ts';
import type { VaultProblem } from '../report.ts';
import { tallyApprovals } from './approvals.ts';

/** The verdict is long settled by then, and a file of tiny lines would fill memory with problems. */
const MOST_ALTERED_ENTRIES = 10_000;

type ItemState = { size: number } | 'item-missing' | 'item-altered';
export type ItemChecker = (digest: string) => Promise<ItemState>;

export const ITEM_DETAILS = {
  'item-missing': 'there is no such file',
  'item-altered': 'its bytes do not hash to its name',
} as const;

export interface JournalCheck {
  entries: Entry[];
  problems: VaultProblem[];
  /** The digest of the file's bytes. */
  digest: string;
  /** If its lines end in CRLF, the digest that it would have with LF. */
  plainDigest?: string;
  head: string;
  items: Set<string>;
}

export function emptyError({ location }: Source): StudioError {
  const message = `${location} has no entries, so there is nothing to verify.`;
  const hint = 'A journal fills as its engagement is used. If this is a copy, fetch it again.';
  return new StudioError('empty-record', message, hint);
}

/** Hashes each item once, however often it is named. */
export function itemChecker({ source, keys, digester, onProgress }: Evidence): ItemChecker {
  const present = new Set(keys);
  const known = new Map<string, ItemState>();
  let bytes = 0;
  async function check(digest: string): Promise<ItemState> {
    const key = `items/${digest}`;
    // A name is untrusted text until it has a digest's form.
    const size = DIGEST.test(digest) && present.has(key) ? await source.size(key) : undefined;
    if (size === undefined) return 'item-missing';
    const actual = await digester.digest(key, size);
    bytes += size;
    onProgress?.({ files: known.size, totalFiles: keys.length, bytes });
    return actual === digest ? { size } : 'item-altered';
  }
  return async (digest) => {
    const state = known.get(digest) ?? (await check(digest));
    known.set(digest, state);
    return state;
  };
}

function linkProblems(entry: Entry, position: number, prev: string, hash: string): VaultProblem[] {
  const details = [
    ['seq', entry.seq !== position && `it is numbered ${entry.seq}`],
    ['prev', entry.prev !== prev && 'it does not follow the entry before it'],
    ['hash', entry.hash !== hash && 'its content does not match its hash'],
  ] as const;
  return details.flatMap(([kind, detail]) =>
    detail ? { kind, key: JOURNAL_FILE, entry: position, detail } : [],
  );
}

export function readJournal({ source }: Evidence): Promise<Uint8Array | undefined> {
  return readWhole(source, JOURNAL_FILE, MAX_JOURNAL_BYTES);
}

export async function checkJournal(
  bytes: Uint8Array | undefined,
  { hash: { of: sha256 }, requireRoomToParse }: Platform,
  checkItem: ItemChecker,
): Promise<JournalCheck | undefined> {
  if (!bytes) return undefined;
  // Every entry is kept, so it is the whole journal that must fit.
  requireRoomToParse?.(bytes);
  const plain = withPlainLineEnds(bytes);
  const check: JournalCheck = {
    entries: [],
    problems: [],
    digest: sha256(bytes),
    plainDigest: plain && sha256(plain),
    head: ZERO_HASH,
    items: new Set(),
  };
  const isBlank = bytes.every((byte) => byte === 0x0a || byte === 0x0d || byte === 0x20);
  let [position, altered] = [0, 0];
  for (const written of isBlank ? [] : linesOf(bytes)) {
    const line = ++position === 1 ? written.replace(/^\ufeff/, '') : written;
    if (line.length > LONGEST_LINE) {
      const message = `Line ${position} of the journal is over ${LONGEST_LINE} characters.`;
      throw new StudioError('record-too-large', message, 'Ask whoever sent it how it was made.');
    }
    let entry: Entry;
    let hash: string;
    try {
      entry = asEntry(JSON.parse(line));
      hash = lineHash(line, sha256);
    } catch {
      const detail = `line ${position} is ${line.trim() === '' ? 'blank' : 'not JSON'}`;
      check.problems.unshift({ kind: 'not-json', key: JOURNAL_FILE, entry: position, detail });
      return check;
    }
    check.problems.push(...linkProblems(entry, position, check.head, hash));
    for (const [item_name, digest] of Object.entries(entry.items)) {
      check.items.add(digest);
      const kind = await checkItem(digest);
      if (typeof kind !== 'string') continue;
      const which = { key: `items/${digest}`, item_name, digest_prefix: digest.slice(0, 12) };
      check.problems.push({ kind, entry: position, ...which, detail: ITEM_DETAILS[kind] });
    }
    check.entries.push(entry);
    check.head = entry.hash;
    if (entry.hash !== hash && ++altered === MOST_ALTERED_ENTRIES) break;
  }
  // In a broken chain the grant may be the very entry that is missing.
  if (check.problems.every(({ kind }) => kind.startsWith('item-'))) {
    for (const entry of tallyApprovals(check.entries).ungranted) {
      const detail = 'it uses an approval that nobody granted';
      check.problems.push({ kind: 'approval-ungranted', key: JOURNAL_FILE, entry, detail });
    }
  }
  return check;
}
