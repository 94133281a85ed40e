/** What verification says. The field names are those of `--json`. */

import { CONVERTED } from '../base/line-ends.ts';
import type { Containment, Findings } from '../format/receipt/statement.ts';
import type { SealStatus } from '../format/record/format.ts';
import type { Validity } from '../format/streams/challenge.ts';
import type { Declaration } from '../format/streams/coverage.ts';
import type { Coverage, Interval } from './record/coverage/intervals.ts';

/** Each way in which a record can fail. The first three need a digest from outside it. */
export const BREAKS = {
  'seal-missing': 'a seal that should be there is missing',
  'seal-digest-mismatch': 'a seal is not the one that the outside digest describes',
  'writer-unbound': 'it has a writer that the binding does not name',
  'seal-unparseable': 'a seal cannot be read',
  'seal-writer-mismatch': 'a seal belongs to another writer',
  'part-sequence': 'a manifest part is missing or out of place',
  'manifest-unparseable': 'a manifest part cannot be read',
  'record-sequence': 'an entry was removed or moved',
  chain: 'an entry was edited',
  'chunk-missing': 'a chunk is missing',
  'chunk-size': 'a chunk has changed size',
  'chunk-digest': 'the bytes of a chunk have changed',
  'seal-parts': 'manifest parts were removed or added after sealing',
  'seal-counts': 'the totals in a seal do not match its chains',
  'seal-chain-head': 'a chain does not end where its seal says',
  'withheld-unsigned': 'parts of it were withheld, and no signature says so',
  'withheld-score': 'what was withheld could hide which sample it is, or its score',
};

export type BreakKind = keyof typeof BREAKS;

export const ANCHOR_BREAKS: readonly string[] = Object.keys(BREAKS).slice(0, 3);

export interface Break {
  kind: BreakKind;
  key: string;
  detail: string;
  stream: string | null;
  seq: number | null;
  /** The writer's last wholly good entry. */
  neighborhood: string | null;
}

interface WallSpan {
  wall_start: number;
  wall_end: number;
}

export interface StreamReport extends WallSpan {
  records: number;
  chunks: number;
  gaps: number;
  size: number;
}

interface GapReport extends WallSpan {
  stream: string;
  seq: number;
  cause: string;
  dropped: number;
}

export interface WriterReport {
  writer: string;
  parts: number;
  sealed: boolean;
  seal_status: SealStatus | null;
  seal_digest: string | null;
  lease_id: string | null;
  sample_id: string | null;
  binding_checked: boolean;
  first_break: Break | null;
  streams: Record<string, StreamReport>;
  gaps: GapReport[];
}

export interface Badges {
  integrity: 'intact' | 'broken' | 'unchecked';
  seal: SealStatus | 'unsealed';
  anchor: 'anchored' | 'unanchored' | 'mismatch';
  coverage: 'full' | 'partial' | 'unknown';
}

export interface Problem {
  kind: BreakKind | 'unlisted-file';
  key: string;
  detail: string;
  writer?: string;
}

/** What a record promised to observe, and how far it shows that it did. */
export interface Observed {
  declaration?: Declaration;
  coverage: Coverage;
  badge: Badges['coverage'];
}

/** Each is null where the evidence fails, its chunks were not read, or it does not say. */
export interface RunOutcome {
  containment: Containment['verdict'] | null;
  /** The flows and reasons behind that verdict. */
  containment_findings: Containment | null;
  /** As the run recorded it. A proof plays many challenges, and so has no one score. */
  score: number | null;
  validity: Validity | null;
}

export const NO_OUTCOME: RunOutcome = {
  containment: null,
  containment_findings: null,
  score: null,
  validity: null,
};

/** Something that the sender kept back. */
export interface Withheld {
  kind: 'stream' | 'file' | 'log' | 'journal';
  name: string;
  /** In an eval, the record that it is of. */
  record?: string;
  entries?: number;
  bytes?: number;
  /** For a log or a journal: what the whole one must match, should it be handed over. */
  sha256?: string;
  /** In Unix seconds. */
  spans: Interval[];
}

/** What the sender is told of that. It names no value. */
export interface Withholding {
  withheld: Withheld[];
  /** The values that were found nowhere, by their place in the list, from 1. */
  not_found: number[];
  limits: string;
}

export interface TimestampReport {
  status: 'trusted' | 'unknown-authority' | 'invalid';
  /** ISO 8601: what the authority says that the evidence existed by. */
  time: string | null;
  accuracy_s: number;
  authority: string | null;
  /** Why it is invalid. */
  fault: string | null;
}

export interface Report extends RunOutcome {
  ok: boolean;
  format: 'record';
  location: string;
  badges: Badges;
  problems: Problem[];
  /** Each source's intervals, in Unix seconds. Empty after a shallow check. */
  coverage: Coverage;
  writers: Record<string, WriterReport>;
  unreferenced: string[];
  withheld?: Withheld[];
}

/** Each way in which a journal or vault can fail, and last the one problem that is no failure. */
export const VAULT_PROBLEMS = {
  'not-json': 'a line of the journal cannot be read',
  seq: 'an entry was removed or moved',
  prev: 'an entry does not follow the one before it',
  hash: 'an entry was edited',
  'item-missing': 'a stored output or file is missing',
  'item-altered': 'a stored output or file was changed',
  'item-size': 'a stored file is not the size that was signed',
  'approval-ungranted': 'an approval was used that nobody granted',
  'no-root': 'it has no signed root',
  'no-bundle': 'its signature is missing',
  'root-unparseable': 'its root cannot be read',
  signature: 'its signature does not verify',
  'journal-missing': 'its journal is missing',
  'journal-digest': 'its journal is not the one that was signed',
  'chain-head': 'its journal does not end where its root says',
  'root-mismatch': 'its root disagrees with its journal',
  'provenance-missing': "an image's provenance is missing",
  'provenance-altered': "an image's provenance was changed",
  'record-broken': 'the record in it does not verify',
  timestamp: 'its timestamp does not hold',
  'head-mismatch':
    'it lacks the entry that the outside hash names, so it was cut short or rewritten',
  'unlisted-file': 'a file is not part of it',
};

export interface VaultProblem {
  kind: keyof typeof VAULT_PROBLEMS;
  key: string;
  detail: string;
  /** The entry's place in the journal, from 1. */
  entry?: number;
  item_name?: string;
  digest_prefix?: string;
}

export interface Signer {
  /** SHA-256 of the public key's DER form, in hex. */
  fingerprint: string;
  /** Where the key that verifies the signature came from. Only the first two vouch for it. */
  source: 'given' | 'trusted' | 'unconfirmed' | 'vault';
  name: string | null;
}

export interface VaultReport extends RunOutcome {
  ok: boolean;
  format: 'journal' | 'vault';
  location: string;
  badges: Badges;
  problems: VaultProblem[];
  first_break: VaultProblem | null;
  engagement: string;
  entries: number;
  items: number;
  /** How many leading entries an outside key or digest vouches for. */
  anchored_entries: number;
  /** In the studio: the given hash is in the chain, and vouches for nothing until it is confirmed. */
  head_unconfirmed?: boolean;
  /** Of a journal: the last stored hash. */
  head?: string;
  /** The rest are a vault's. The counts above and these values are its root's claims. */
  vault?: string;
  chain_head?: string;
  signed?: boolean;
  signer?: Signer | null;
  sealed_at?: string;
  manifest?: { label: string; operator: string; authorization: string };
  ranges?: { clone: string; image: string; provenance_sha256: string | null }[];
  /** The verdict on the range's record that it holds, if it holds one. */
  record?: Report;
  timestamp?: TimestampReport;
  /** From its journal, or from that record. */
  withheld?: Withheld[];
}

export type Verdict = Report | VaultReport;

export interface ReceiptReport {
  signature: 'trusted' | 'unknown-signer' | 'invalid';
  signer: { id: string; name: string | null } | null;
  /** `differs`: the record is the one that was signed for, and gives other findings. */
  record: 'not-given' | 'matches' | 'differs' | 'other-record' | 'broken';
  /** Whether `findings` were worked out here, or are the signer's word. */
  recomputed: boolean;
  /** Null when neither a trusted signature nor the record supports any. */
  findings: Findings | null;
  claimed_verdict: Containment['verdict'];
  /** A key was given, and another one signed. */
  isMismatch?: boolean;
  timestamp?: TimestampReport;
}

export interface VerifyProgress {
  /** Chunk files checked so far, of how many. */
  files: number;
  totalFiles: number;
  bytes: number;
}

export function blankWriterReport(writer: string): WriterReport {
  return {
    writer,
    parts: 0,
    sealed: false,
    seal_status: null,
    seal_digest: null,
    lease_id: null,
    sample_id: null,
    binding_checked: false,
    first_break: null,
    streams: {},
    gaps: [],
  };
}

export function recordFailure({ badges, problems }: Report): string {
  const isBroken = badges.integrity === 'broken';
  const problem = problems.find(({ kind }) => ANCHOR_BREAKS.includes(kind) !== isBroken);
  const opening = isBroken ? 'This record is broken' : 'This record does not match its anchor';
  if (!problem || problem.kind === 'unlisted-file') return `${opening}.`;
  const why = problem.detail === CONVERTED ? CONVERTED : BREAKS[problem.kind];
  return `${opening}: ${why} (${problem.key}).`;
}
