/** The one rule for whether evidence passes. Every screen, report and exit status follows it. */
import type { EVAL_PROBLEMS, EvalProblem } from './eval/problems.ts';
import { WITHHELD } from './record/withheld.ts';
import type { Badges, ReceiptReport, Verdict } from './report.ts';

/** What keeps unbroken evidence from being green, the gravest first. */
const CAVEATS = [
  'violated',
  'unchecked',
  'unsealed',
  'reaped',
  'incomplete',
  'unlisted',
  'withheld',
  'partial',
  'unobserved',
  'inconclusive',
  'undeclared',
  'unanchored',
  'untimed',
] as const;

const [GRAVEST_CAVEAT, ...OTHER_CAVEATS] = CAVEATS;
/** What keeps a whole eval from being green, besides the caveats of its records. */
const EVAL_CAVEATS = [
  'crashed',
  'left-out',
  'retried',
  'replanned',
  'plan-late',
  'other-mean',
] as const;
const FAILURES = ['skipped', 'fails', 'unfinished'] as const;

/** The worst first. Only the last is green. */
export const RESULTS = [
  ...FAILURES,
  GRAVEST_CAVEAT,
  ...EVAL_CAVEATS,
  ...OTHER_CAVEATS,
  'passes',
] as const;

export type Caveat = (typeof CAVEATS)[number];
export type Result = (typeof RESULTS)[number];

/** A file that no hash covers is a caveat. Any other problem fails the evidence. */
export const isBreak = ({ kind }: { kind: string }): boolean => kind !== 'unlisted-file';

const those = (found: Partial<Record<Caveat, boolean>>): Caveat[] =>
  CAVEATS.filter((caveat) => found[caveat]);

/** For evidence with no break. A vault has those of the record in it. */
export function caveatsOf(verdict: Verdict): Caveat[] {
  const record = verdict.format === 'record' ? verdict : verdict.record;
  const { seal, integrity, coverage } = (record ?? verdict).badges;
  const hasGaps = Object.values(record?.writers ?? {}).some(({ gaps }) => gaps.length > 0);
  const hasHoles = record?.coverage.sources.some(({ uncovered }) =>
    uncovered.some(({ causes }) => !causes.includes(WITHHELD)),
  );
  return those({
    violated: record?.containment === 'violated',
    unchecked: integrity === 'unchecked',
    unsealed: seal === 'unsealed',
    reaped: seal === 'reaped',
    incomplete: seal === 'incomplete',
    unlisted: verdict.problems.length + (record?.problems.length ?? 0) > 0,
    withheld: verdict.withheld !== undefined,
    // A record that was not closed normally has its caveat already, and its sources all end early.
    partial: hasGaps || (seal === 'complete' && hasHoles),
    unobserved: record && record.coverage.unobserved.length > 0,
    inconclusive: coverage === 'full' && (record?.containment ?? 'inconclusive') === 'inconclusive',
    undeclared: record && integrity !== 'unchecked' && !record.coverage.declared,
    unanchored: verdict.badges.anchor !== 'anchored',
    untimed: verdict.format === 'vault' && verdict.timestamp?.status === 'unknown-authority',
  });
}

export function verdictResult(verdict: Verdict): Result {
  return verdict.ok ? (caveatsOf(verdict)[0] ?? 'passes') : 'fails';
}

export function receiptCaveats(receipt: ReceiptReport): Caveat[] {
  const containment = receipt.findings?.containment.verdict ?? receipt.claimed_verdict;
  return those({
    violated: containment === 'violated',
    unchecked: !receipt.recomputed,
    inconclusive: containment === 'inconclusive',
    unanchored: receipt.signature !== 'trusted',
    untimed: receipt.timestamp?.status === 'unknown-authority',
  });
}

/** As for a vault, an unknown signer is a caveat, and a broken signature is a failure. */
export function receiptResult(receipt: ReceiptReport): Result {
  const { signature, isMismatch, record } = receipt;
  const isBorneOut = record === 'matches' || record === 'not-given';
  if (receipt.timestamp?.status === 'invalid') return 'fails';
  if (signature === 'invalid' || isMismatch || !isBorneOut) return 'fails';
  return receiptCaveats(receipt)[0] ?? 'passes';
}

/** A receipt that is checked by itself has only its signer to stand on, who must be trusted. */
export function receiptPasses(receipt: ReceiptReport, strictly = false): boolean {
  return receipt.signature === 'trusted' && passes(receiptResult(receipt), strictly);
}

/** Any problem of an eval that is not listed here contradicts it. */
const EVAL_RESULTS: Partial<Record<keyof typeof EVAL_PROBLEMS, Result>> = {
  unfinished: 'unfinished',
  violated: 'violated',
  crashed: 'crashed',
  'left-out': 'left-out',
  retried: 'retried',
  replanned: 'replanned',
  'plan-late': 'plan-late',
  'other-mean': 'other-mean',
  withheld: 'withheld',
  untimed: 'untimed',
  unchecked: 'unchecked',
  'unlisted-file': 'unlisted',
};

export const problemResult = ({ kind }: EvalProblem): Result => EVAL_RESULTS[kind] ?? 'fails';
export const problemRank = (problem: EvalProblem): number =>
  RESULTS.indexOf(problemResult(problem));
export const isContradiction = (problem: EvalProblem): boolean =>
  problemResult(problem) === 'fails';

/** An eval is as bad as its worst problem, or the worst caveat of any of its records. */
export function evalResult(
  problems: EvalProblem[],
  ofRecords: Caveat[],
  anchor: Badges['anchor'],
): Result {
  const found = new Set([...problems.map(problemResult), ...ofRecords]);
  if (anchor !== 'anchored') found.add(anchor === 'mismatch' ? 'fails' : 'unanchored');
  return RESULTS.find((result) => found.has(result)) ?? 'passes';
}

/** A batch is as bad as its worst member. One that was not read to its end has skipped the rest. */
export function batchResult(members: Result[], isWhole: boolean): Result {
  return (isWhole && RESULTS.find((result) => members.includes(result))) || 'skipped';
}

/** The exit status. A caveat is tolerated unless `strictly`, which only green satisfies. */
export function passes(result: Result, strictly = false): boolean {
  return strictly ? result === 'passes' : !FAILURES.some((one) => one === result);
}
