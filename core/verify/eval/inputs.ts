/** All that `checkEval` is given: a plan, a log, and what each record showed when it was verified. */
import { StudioError } from '../../base/errors.ts';
import { utf8 } from '../../base/lines.ts';
import type { EvalLog } from '../../format/eval/log.ts';
import {
  type EvalPlace,
  type EvalPlan,
  PLAN_VERSION,
  type PlannedRange,
  placeSchema,
  plannedRangeSchema,
  planSchema,
} from '../../format/eval/plan.ts';
import type { SampleFacts } from '../../format/eval/rows.ts';
import { asObject, asText } from '../../format/journal/entry.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import { baseName } from '../../format/source.ts';
import { ACCOUNT_VERSION } from '../../format/streams/harness.ts';
import type { Hash } from '../inputs.ts';
import { type Caveat, caveatsOf } from '../pass-rule.ts';
import type { Interval } from '../record/coverage/intervals.ts';
import type { Report, TimestampReport, Withheld } from '../report.ts';
import { checkTimestamp, spanOf, type TimestampTrust } from '../timestamp/timestamp.ts';
import { type Assessment, assess } from '../words/assess.ts';
import type { SealCheck } from './report.ts';

export interface PlanFile {
  sha256: string;
  /** Null when the file is no plan. */
  plan: EvalPlan | null;
}

/** The harness's own account of a sample, as it was sealed into the record. */
interface Account {
  scores: Record<string, number | null>;
  message_digests: string[];
  part_digests: Record<string, string>;
}

/** One record, verified by itself. It depends on no log, so it can be remembered. */
export interface EvalRecord {
  location: string;
  /** As if it were anchored: what vouches for an eval vouches for all its records. */
  verdict: Assessment;
  caveats: Caveat[];
  seals: ExpectedSeals;
  /** It matches the binding that this machine kept when it ran. */
  isKept: boolean;
  /** The sample that its seal names. */
  sample: string | null;
  place: EvalPlace | null;
  /** Of what really ran, where it says. */
  range: Omit<PlannedRange, 'name'> | null;
  /** A fault that the record itself tells of. */
  fault: string | null;
  account: Account | null;
  facts: SampleFacts;
  /** From its first entry to its last, in Unix seconds. */
  span?: Interval;
  withheld?: Withheld[];
}

/** A containment receipt that came in a sealed eval. */
export interface HeldReceipt {
  name: string;
  seals: ExpectedSeals;
  isSigned: boolean;
  /** Null when it was judged by other rules than today's. */
  containment: SampleFacts['containment'];
}

export interface EvalInput {
  /** Undefined when there is no such file. */
  plan: PlanFile | undefined;
  log: EvalLog;
  /** Every record that is there, whether or not the log names it. One that is gone is left out. */
  records: EvalRecord[];
  /** What lies among the records, and is neither one of them nor the plan. */
  unlisted?: string[];
  /** The reviewer says that the log is theirs, or came by another route than its records. */
  isLogTrusted?: boolean;
  seal?: SealCheck;
  receipts?: HeldReceipt[];
  planTimestamp?: TimestampReport;
  /** The reviewer gave a root, so the eval or its plan must have a timestamp. */
  requiresTimestamp?: boolean;
}

export const NO_FACTS: SampleFacts = {
  score: null,
  validity: null,
  ended_by: null,
  goals: {},
  draws: {},
  started: null,
  ended: null,
  coverage: null,
  containment: null,
  violated_at: null,
  blocked: 0,
  blocked_at: null,
  findings: [],
};

function requireReadable(version: unknown, latest: number, what: string): void {
  if (typeof version !== 'number' || version <= latest) return;
  const message = `${what} has version ${version}, and this Range Studio reads only ${latest}.`;
  throw new StudioError('unsupported-version', message, 'Update Range Studio.');
}

/** A damaged plan is a result. One of a later version is thrown. */
export function readPlan(bytes: Uint8Array, hash: Hash): PlanFile {
  let value: unknown;
  try {
    value = JSON.parse(utf8.decode(bytes));
  } catch {
    value = undefined;
  }
  requireReadable(asObject(value).version, PLAN_VERSION, "This eval's plan");
  return { sha256: hash.of(bytes), plan: planSchema.safeParse(value).data ?? null };
}

/** A plan need not have one, even where the reviewer gave a root. */
export async function checkPlanTimestamp(
  plan: PlanFile | undefined,
  response: Uint8Array | undefined,
  trust: TimestampTrust,
): Promise<Pick<EvalInput, 'planTimestamp' | 'requiresTimestamp'>> {
  const planTimestamp = response && (await checkTimestamp(response, plan?.sha256 ?? '', trust));
  return { planTimestamp, requiresTimestamp: trust.requiresTimestamp };
}

const bootedSchema = plannedRangeSchema.omit({ name: true });

type Line = Record<string, unknown>;

function mapValues<T>(value: unknown, change: (one: unknown) => T): Record<string, T> {
  return Object.fromEntries(
    Object.entries(asObject(value)).map(([key, one]) => [key, change(one)]),
  );
}

function accountIn(lines: Line[]): Account | null {
  // Only the first: a second account would be a second chance to give a score.
  const at = lines.findIndex(({ event }) => event === 'account');
  const closing = lines[at];
  if (!closing) return null;
  requireReadable(closing.version, ACCOUNT_VERSION, "The harness's account in this record");
  const messages = lines.slice(0, at).filter(({ event }) => event === 'message');
  return {
    scores: mapValues(closing.scores, (score) => (typeof score === 'number' ? score : null)),
    message_digests: messages.map(({ digest }) => asText(digest)),
    part_digests: mapValues(closing.part_digests, asText),
  };
}

/**
 * `report` is of the record held against this machine's kept binding, or against nothing. `lines`
 * are those of its driver's two streams; of a message, only `event` and `digest` are needed.
 */
export function evalRecord(
  report: Report,
  lines: { eval: Line[]; harness: Line[] },
  facts: SampleFacts,
): EvalRecord {
  const { ok, location, badges } = report;
  const asAnchored: Report = ok ? { ...report, badges: { ...badges, anchor: 'anchored' } } : report;
  const writers = Object.values(report.writers);
  const [placed = {}] = lines.eval;
  requireReadable(placed.version, PLAN_VERSION, "This record's place in its eval");
  const failed = lines.eval.find(({ event }) => event === 'failed');
  const closing = lines.harness.find(({ event }) => event === 'account');
  return {
    location,
    verdict: assess(asAnchored),
    caveats: ok ? caveatsOf(asAnchored) : [],
    seals: Object.fromEntries(
      writers.flatMap(({ writer, seal_digest }) => (seal_digest ? [[writer, seal_digest]] : [])),
    ),
    isKept: badges.anchor === 'anchored',
    sample: writers.find(({ sample_id }) => sample_id !== null)?.sample_id ?? null,
    place: placeSchema.safeParse(placed).data ?? null,
    range: bootedSchema.safeParse(placed).data ?? null,
    fault: asText(failed?.message ?? closing?.error) || null,
    account: ok ? accountIn(lines.harness) : null,
    facts: ok ? facts : NO_FACTS,
    ...(ok && { span: spanOf(report), withheld: report.withheld }),
  };
}

/** For a folder that is there, and could not be verified. */
export function unreadableRecord(location: string, why: string): EvalRecord {
  return {
    location,
    verdict: { result: 'skipped', standing: 'danger', sentence: why },
    caveats: [],
    seals: {},
    isKept: false,
    sample: null,
    place: null,
    range: null,
    fault: null,
    account: null,
    facts: NO_FACTS,
  };
}

export const nameOf = ({ location }: { location: string }): string => baseName(location);
