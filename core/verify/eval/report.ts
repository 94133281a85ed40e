/** What verification says of an eval. The field names are those of `--json`. */
import type { EvalLog } from '../../format/eval/log.ts';
import type { EvalStatistics, SampleRow } from '../../format/eval/rows.ts';
import type { Containment } from '../../format/receipt/statement.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import type { Badges, Signer, TimestampReport } from '../report.ts';
import type { Assessment } from '../words/assess.ts';
import type { Noted } from '../words/notes.ts';
import type { EvalProblem } from './problems.ts';

export interface EvalRow extends SampleRow {
  /** Of its record, and of what the log says about that. Null until the record is checked. */
  verdict: Assessment | null;
  /** What the log holds its record to. */
  seals: ExpectedSeals | null;
}

/** What the signature on a sealed eval shows. */
export interface SealCheck {
  signer: Signer | null;
  anchor: Badges['anchor'];
  /** By the signer's own clock. */
  sealed_at: string | null;
  timestamp?: TimestampReport;
  problems: EvalProblem[];
}

export interface EvalReport extends Assessment, EvalStatistics, Noted {
  format: 'eval';
  /** Nothing contradicts it, and it is whole. */
  ok: boolean;
  id: string;
  harness: EvalLog['harness'];
  task: string;
  model: string;
  created: string;
  status: EvalLog['status'];
  /** Null for an eval that made no plan. */
  plan_sha256: string | null;
  /** Samples times epochs, and how many of those were played to an end. */
  planned: number;
  played: number;
  /** Whose scores these are. */
  scorer: string | null;
  /** What the log itself reports. */
  headline: EvalLog['headline'];
  badges: Badges;
  /** The worst of any attempt's. */
  containment: Containment['verdict'];
  anchor: Badges['anchor'];
  /** `kept`: this machine ran every sample. `unconfirmed`: the reviewer could vouch for the log. */
  anchored_by: 'signature' | 'kept' | 'reviewer' | 'unconfirmed' | null;
  /** Both are null unless it is sealed. */
  signer: Signer | null;
  sealed_at: string | null;
  /** The gravest first. */
  problems: EvalProblem[];
  samples: EvalRow[];
}
