/** Awards a journal or vault its badges, from what the checks found. */
import { type Entry, JOURNAL_FILE } from '../../format/journal/entry.ts';
import { baseName } from '../../format/source.ts';
import { ROOT_TIMESTAMP_FILE } from '../../format/timestamp.ts';
import { BUNDLE_FILE, KEY_FILE, provenanceKey, ROOT_FILE } from '../../format/vault/file-names.ts';
import type { Root } from '../../format/vault/root.ts';
import type { Anchors, Evidence } from '../inputs.ts';
import { isBreak } from '../pass-rule.ts';
import {
  type Badges,
  NO_OUTCOME,
  type Report,
  type RunOutcome,
  recordFailure,
  type TimestampReport,
  type VaultProblem,
  type VaultReport,
  type Withheld,
} from '../report.ts';
import { emptyError, type JournalCheck } from './journal.ts';
import type { SignatureCheck } from './signature.ts';

type Findings = Omit<VaultReport, 'ok' | 'first_break' | keyof RunOutcome>;

const UNSEALED = { seal: 'unsealed', anchor: 'unanchored', coverage: 'unknown' } as const;

function findUnlisted(keys: string[], files: string[], items: string[]): VaultProblem[] {
  const listed = new Set([JOURNAL_FILE, ...files, ...items.map((digest) => `items/${digest}`)]);
  const unlisted = keys.filter((key) => !listed.has(key)).sort();
  return unlisted.map((key) => ({
    kind: 'unlisted-file',
    key,
    detail: 'no hash covers this file',
  }));
}

export function journalFindings(
  { source, keys }: Evidence,
  journal: JournalCheck | undefined,
  { publicKey }: Anchors,
): Findings {
  if (!journal || journal.entries.length + journal.problems.length === 0) throw emptyError(source);
  const isIntact = journal.problems.length === 0;
  const badges: Badges = { integrity: isIntact ? 'intact' : 'broken', ...UNSEALED };
  const problems = isIntact ? findUnlisted(keys, [], [...journal.items]) : journal.problems;
  if (publicKey !== undefined) {
    // Stripping a vault of its root must not get it past the key that it was to be held to.
    const detail = 'a key was given, and this is a journal with no signed root';
    problems.push({ kind: 'no-root', key: ROOT_FILE, detail });
    badges.anchor = 'mismatch';
  }
  return {
    format: 'journal',
    location: source.location,
    badges,
    problems,
    engagement: baseName(source.location),
    entries: journal.entries.length,
    items: journal.items.size,
    head: journal.head,
    anchored_entries: 0,
  };
}

export function rootlessFindings({ source }: Evidence, problem: VaultProblem): Findings {
  return {
    format: 'vault',
    location: source.location,
    vault: source.location,
    engagement: baseName(source.location),
    badges: { integrity: 'broken', ...UNSEALED },
    problems: [problem],
    signed: false,
    signer: null,
    entries: 0,
    items: 0,
    anchored_entries: 0,
  };
}

export function vaultFindings(
  { source, keys }: Evidence,
  root: Root,
  signature: SignatureCheck,
  problems: VaultProblem[],
  record: Report | undefined,
): Findings {
  if (record && !record.ok)
    problems.push({ kind: 'record-broken', key: 'record', detail: recordFailure(record) });
  const { signed, signer, anchor } = signature;
  const integrity = problems.length > 0 ? 'broken' : signature.integrity;
  const held = record?.badges.coverage ?? 'unknown';
  const coverage = held === 'full' && integrity !== 'intact' ? 'partial' : held;
  const described = root.ranges.filter(({ provenance_sha256 }) => provenance_sha256);
  const provenance = described.map(({ image }) => provenanceKey(image));
  const files = [ROOT_FILE, BUNDLE_FILE, KEY_FILE, ROOT_TIMESTAMP_FILE, ...provenance];
  const withheld = [...withheldEntries(root), ...(record?.withheld ?? [])];
  const items = Object.keys(root.items);
  return {
    format: 'vault',
    location: source.location,
    vault: source.location,
    badges: { integrity, seal: 'complete', anchor, coverage },
    problems: [...signature.problems, ...problems, ...findUnlisted(keys, files, items)],
    engagement: root.engagement,
    entries: root.entries,
    items: items.length,
    chain_head: root.chain_head,
    anchored_entries: anchor === 'anchored' && integrity === 'intact' ? root.entries : 0,
    signed,
    signer,
    sealed_at: root.sealed_at,
    manifest: root.manifest,
    ranges: root.ranges,
    record,
    ...(withheld.length > 0 && { withheld }),
  };
}

export function withheldEntries({ withheld }: Pick<Root, 'withheld'>): Withheld[] {
  if (!withheld) return [];
  const { entries, commitment: sha256 } = withheld;
  return [{ kind: 'journal', name: 'the journal', entries, sha256, spans: [] }];
}

export function withTimestamp(found: Findings, timestamp: TimestampReport | undefined): Findings {
  if (!timestamp?.fault) return timestamp ? { ...found, timestamp } : found;
  const problem = { kind: 'timestamp', key: ROOT_TIMESTAMP_FILE, detail: timestamp.fault } as const;
  return { ...found, timestamp, problems: [...found.problems, problem] };
}

/** An outside hash vouches for the entries up to its own, and says nothing of later ones. */
export function checkHead(found: Findings, entries: Entry[], anchors: Anchors): Findings {
  const { head, digestOrigin } = anchors;
  if (!head) return found;
  const { badges, problems, format } = found;
  const count = entries.findIndex(({ hash }) => hash === head) + 1;
  if (count === 0) {
    const detail = `no entry has the hash ${head}`;
    return {
      ...found,
      badges: { ...badges, anchor: 'mismatch' },
      problems: [...problems, { kind: 'head-mismatch', key: JOURNAL_FILE, detail }],
      anchored_entries: 0,
    };
  }
  if (badges.anchor !== 'unanchored' || badges.integrity !== 'intact') return found;
  if (digestOrigin !== 'outside') return { ...found, head_unconfirmed: true };
  // A vault's root is outside the chain, so only a key can anchor the whole of one.
  const anchor = format === 'journal' && count === entries.length ? 'anchored' : 'unanchored';
  return { ...found, badges: { ...badges, anchor }, anchored_entries: count };
}

export function conclude(found: Findings): VaultReport {
  const first_break = found.problems.find(isBreak) ?? null;
  const ok = first_break === null;
  const { containment, containment_findings, score, validity } = (ok && found.record) || NO_OUTCOME;
  return { ok, ...found, containment, containment_findings, score, validity, first_break };
}
