import { basename } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { type Entry, JOURNAL_FILE } from '../../format/journal/entry.ts';
import { LIMITS } from '../../format/record/limits.ts';
import type { Source } from '../../format/source.ts';
import { BUNDLE_FILE, KEY_FILE, ROOT_FILE } from '../../format/vault/file-names.ts';
import { parseRoot, provenanceKey, type Root } from '../../format/vault/root.ts';
import { KEY_FILE_BYTES } from '../../storage/keys/key-files.ts';
import {
  checkJournal,
  type ItemChecker,
  itemChecker,
  type JournalCheck,
  readJournal,
  readWhole,
} from '../journal/check-journal.ts';
import { checkRecord, type RecordCheck } from '../record/check-record.ts';
import { type Digester, inlineDigester } from '../record/digester.ts';
import { NO_OUTCOME, outcomeOf, type RunOutcome } from '../record/run-outcome.ts';
import { judge } from '../record/verdict.ts';
import type { Badges, VerifyProgress } from '../report.ts';
import { recordFailure } from '../words/record.ts';
import {
  claimProblems,
  itemProblems,
  journalFileProblems,
  provenanceProblems,
  unlistedProblems,
} from './check-contents.ts';
import { checkSignature, type SignatureKeys } from './check-signature.ts';
import { heldFiles, heldSource } from './held-record.ts';
import type { KeyOrigin, VaultAnchors, VaultProblem, VaultReport } from './report.ts';

export interface VaultOptions extends VaultAnchors {
  trusted?: SignatureKeys['trusted'];
  keyOrigin?: KeyOrigin;
  /** Nobody has said where `head` came from, so it can fail the chain and cannot anchor it. */
  doubtsHead?: boolean;
  onProgress?(progress: VerifyProgress): void;
}

export interface VaultCheck {
  report: VaultReport;
  entries: Entry[];
  /** The record that it holds, once the files around that are found sound. */
  held?: HeldRecord;
}

export interface HeldRecord {
  source: Source;
  check: RecordCheck;
}

interface Reader {
  source: Source;
  keys: Set<string>;
  digester: Digester;
  checkItem: ItemChecker;
}

type Findings = Omit<VaultReport, 'ok' | 'first_break' | keyof RunOutcome> &
  Pick<VaultCheck, 'held'>;

const isBreak = ({ kind }: VaultProblem): boolean => kind !== 'unlisted-file';
const itemKeys = (digests: Iterable<string>): string[] =>
  [...digests].map((digest) => `items/${digest}`);

function emptyError({ location }: Source): StudioError {
  const hint = 'A journal fills as its engagement is used. If this is a copy, fetch it again.';
  return new StudioError(
    'empty-record',
    `${location} has no entries, so there is nothing to verify.`,
    hint,
  );
}

function liveJournal({ source, keys }: Reader, journal: JournalCheck): Findings {
  if (journal.entries.length === 0 && journal.problems.length === 0) throw emptyError(source);
  const integrity = journal.problems.length > 0 ? 'broken' : 'intact';
  const listed = [JOURNAL_FILE, ...itemKeys(journal.items)];
  return {
    format: 'journal',
    location: source.location,
    badges: { integrity, seal: 'unsealed', anchor: 'unanchored', coverage: 'unknown' },
    problems: [
      ...journal.problems,
      ...(integrity === 'intact' ? unlistedProblems(keys, listed) : []),
    ],
    engagement: basename(source.location),
    entries: journal.entries.length,
    items: journal.items.size,
    head: journal.head,
    anchored_entries: 0,
  };
}

function unreadableVault({ location }: Source, problem: VaultProblem): Findings {
  return {
    format: 'vault',
    location,
    vault: location,
    engagement: basename(location),
    badges: { integrity: 'broken', seal: 'unsealed', anchor: 'unanchored', coverage: 'unknown' },
    problems: [problem],
    signed: false,
    signer: null,
    entries: 0,
    items: 0,
    anchored_entries: 0,
  };
}

async function contentProblems(
  reader: Reader,
  root: Root,
  journal: JournalCheck | undefined,
): Promise<VaultProblem[]> {
  const chain = journal?.problems ?? [];
  const ofFile = journalFileProblems(root, journal);
  // An item is reported once, at the first entry that names it.
  const ofItems = (await itemProblems(root, reader.checkItem)).map((problem) => ({
    ...chain.find(({ key }) => key === problem.key),
    ...problem,
  }));
  const reported = new Set(ofItems.map(({ key }) => key));
  const ofChain = chain.filter(({ key }) => !reported.has(key));
  const isSound = journal && ofFile.length + ofChain.length === 0;
  return [
    ...ofFile,
    ...ofItems,
    ...ofChain,
    ...(isSound ? claimProblems(root, journal) : []),
    ...(await provenanceProblems(root, reader)),
  ];
}

async function heldRecord(vault: Source, entries: Entry[]): Promise<HeldRecord | undefined> {
  const files = heldFiles(entries);
  if (files.size === 0) return undefined;
  const source = heldSource(vault, files);
  return { source, check: await checkRecord(source) };
}

async function sealedVault(
  reader: Reader,
  journal: JournalCheck | undefined,
  options: VaultOptions,
): Promise<Findings> {
  const { source, keys } = reader;
  const rootBytes = await readWhole(source, ROOT_FILE, LIMITS.manifestBytes);
  const bundle = await readWhole(source, BUNDLE_FILE, LIMITS.bindingBytes);
  const detail = 'there is no such file';
  if (!rootBytes) return unreadableVault(source, { kind: 'no-root', key: ROOT_FILE, detail });
  if (!bundle) return unreadableVault(source, { kind: 'no-bundle', key: BUNDLE_FILE, detail });
  const root = parseRoot(rootBytes);
  if (!root) {
    return unreadableVault(source, {
      kind: 'root-unparseable',
      key: ROOT_FILE,
      detail: "it is not a vault's root",
    });
  }
  if (root.entries === 0 && !journal?.entries.length) throw emptyError(source);

  const { signed, signer, anchor, ...signature } = checkSignature(rootBytes, bundle, {
    own: await readWhole(source, KEY_FILE, KEY_FILE_BYTES),
    given: options.publicKey,
    origin: options.keyOrigin ?? 'unknown',
    trusted: options.trusted ?? [],
  });
  const contents = await contentProblems(reader, root, journal);
  const held =
    journal && contents.length === 0 ? await heldRecord(source, journal.entries) : undefined;
  const record = held && judge(source.location, held.check);
  if (record && !record.ok)
    contents.push({ kind: 'record-broken', key: 'record', detail: recordFailure(record) });
  const integrity = contents.length > 0 ? 'broken' : signature.integrity;
  const coverage = record?.badges.coverage ?? 'unknown';
  const listed = [
    ...[ROOT_FILE, BUNDLE_FILE, KEY_FILE, JOURNAL_FILE, ...itemKeys(Object.keys(root.items))],
    ...root.ranges.flatMap(({ image, provenance_sha256 }) =>
      provenance_sha256 ? provenanceKey(image) : [],
    ),
  ];
  const { engagement, entries, chain_head, sealed_at, manifest, ranges } = root;
  return {
    format: 'vault',
    location: source.location,
    vault: source.location,
    badges: {
      integrity,
      seal: 'complete',
      anchor,
      coverage: coverage === 'full' && integrity !== 'intact' ? 'partial' : coverage,
    },
    problems: [...signature.problems, ...contents, ...unlistedProblems(keys, listed)],
    engagement,
    entries,
    items: Object.keys(root.items).length,
    chain_head,
    anchored_entries: anchor === 'anchored' && integrity === 'intact' ? entries : 0,
    signed,
    signer,
    sealed_at,
    manifest,
    ranges,
    record,
    held,
  };
}

/** An outside hash vouches for the entries up to its own, and says nothing of later ones. */
function holdToHead(
  findings: Findings,
  entries: Entry[],
  head: string,
  isDoubted = false,
): Findings {
  const count = entries.findIndex(({ hash }) => hash === head) + 1;
  const withAnchor = (anchor: Badges['anchor']): Badges => ({ ...findings.badges, anchor });
  if (count === 0) {
    const detail = `no entry has the hash ${head}`;
    const problem: VaultProblem = { kind: 'head-mismatch', key: JOURNAL_FILE, detail };
    return {
      ...findings,
      badges: withAnchor('mismatch'),
      problems: [...findings.problems, problem],
      anchored_entries: 0,
    };
  }
  if (findings.badges.anchor !== 'unanchored' || findings.badges.integrity !== 'intact')
    return findings;
  if (isDoubted) return { ...findings, head_unconfirmed: true };
  // A vault's root is outside the chain, so only a key can anchor the whole of one.
  const isWhole = findings.format === 'journal' && count === entries.length;
  return {
    ...findings,
    badges: withAnchor(isWhole ? 'anchored' : 'unanchored'),
    anchored_entries: count,
  };
}

/** Verifies a live journal or a sealed vault. A broken one is a result; an empty one is thrown. */
export async function checkVault(
  source: Source,
  format: VaultReport['format'],
  options: VaultOptions = {},
): Promise<VaultCheck> {
  const keys = new Set(await source.list());
  const digester = inlineDigester(source);
  const checkItem = itemChecker(source, keys, digester, options.onProgress);
  const reader = { source, keys, digester, checkItem };
  const bytes = await readJournal(source);
  const journal = bytes && (await checkJournal(bytes, checkItem));
  const entries = journal?.entries ?? [];
  let findings: Findings;
  if (format === 'vault') findings = await sealedVault(reader, journal, options);
  else if (journal) findings = liveJournal(reader, journal);
  else throw emptyError(source);
  if (format === 'journal' && options.publicKey !== undefined) {
    // Stripping a vault of its root must not get it past the key that it was to be held to.
    const detail = 'a key was given, and this is a journal with no signed root';
    findings.problems.push({ kind: 'no-root', key: ROOT_FILE, detail });
    findings.badges.anchor = 'mismatch';
  }
  if (options.head) findings = holdToHead(findings, entries, options.head, options.doubtsHead);
  const first_break = findings.problems.find(isBreak) ?? null;
  const { held, ...fields } = findings;
  const ok = first_break === null;
  const outcome = outcomeOf((ok && fields.record) || NO_OUTCOME);
  return { report: { ok, ...fields, ...outcome, first_break }, entries, held };
}
