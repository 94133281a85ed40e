/** What verification says about a journal or a vault. The fields are those of `--json`. */

import type { Review } from '../../analysis/review/review.ts';
import type { EntryRow } from '../../format/journal/describe.ts';
import type { Approval } from '../journal/approvals.ts';
import type { RunOutcome } from '../record/run-outcome.ts';
import type { Badges, Report } from '../report.ts';

export type VaultProblemKind =
  | 'not-json'
  | 'seq'
  | 'prev'
  | 'hash'
  | 'item-missing'
  | 'item-altered'
  | 'item-size'
  | 'approval-ungranted'
  | 'no-root'
  | 'no-bundle'
  | 'root-unparseable'
  | 'signature'
  | 'journal-missing'
  | 'journal-digest'
  | 'chain-head'
  | 'root-mismatch'
  | 'provenance-missing'
  | 'provenance-altered'
  | 'record-broken'
  | 'head-mismatch'
  | 'unlisted-file';

export interface VaultProblem {
  kind: VaultProblemKind;
  key: string;
  detail: string;
  /** The entry's place in the journal, from 1. */
  entry?: number;
  item_name?: string;
  digest_prefix?: string;
}

/** Where a given key came from. Any key can fail a vault, but only one from outside anchors it. */
export type KeyOrigin = 'outside' | 'inside' | 'unknown';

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
}

/** A report, with what the studio shows beside it. */
export interface VaultReview {
  report: VaultReport;
  /** The journal, with a record's files only near a break; of a long one, the part around its first break. */
  rows: EntryRow[];
  omittedRows: number;
  /** How many entries were left out for being a record's files. */
  recordRows: number;
  /** What the record in it says was played. */
  challenges: Review['challenges'];
  /** How many leading entries replay without a problem. */
  soundEntries: number;
  approvals: Approval[];
  /** The scope as it was last recorded, parsed and unchecked. */
  scope: unknown;
}

/** What is held outside a journal or vault to check it against. */
export interface VaultAnchors {
  /** PEM text. The signature must verify with it. */
  publicKey?: string;
  /** The hash of an entry that must be in the chain. */
  head?: string;
}
