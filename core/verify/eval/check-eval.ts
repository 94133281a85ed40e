/**
 * An eval's log, held against its plan and its records. `attempts.ts` pairs each attempt in the log
 * with its record, and says which one counts. The checks listed here, which are in `checks/`, name
 * problems, and `pass-rule.ts` weighs them. The rows and the mean come from the records wherever
 * those can say, so they stay true when the log is not. `seal.ts` checks a sealed eval's signature.
 */
import type { EvalLog } from '../../format/eval/log.ts';
import { evalResult, passes, problemRank } from '../pass-rule.ts';
import { assessment } from '../words/assess.ts';
import { isSound, type Paired, pairUp, repeatsRun, scoreText } from './attempts.ts';
import { evalBadges, evalContainment } from './badges.ts';
import { checkAttempts } from './checks/attempt.ts';
import {
  checkHeadline,
  checkLogAgreesWithItself,
  isClose,
  noteOtherError,
} from './checks/headline.ts';
import { noteRetriesAndCrashes, noteUnchecked, noteViolations } from './checks/notices.ts';
import { checkLogKeepsToPlan, checkPlan, noteChangedPlan } from './checks/plan.ts';
import { checkReceipts } from './checks/receipts.ts';
import { checkTimes, timesOf } from './checks/times.ts';
import { checkFinished, checkNoCopies, checkOrder, checkSamples } from './checks/whole.ts';
import { checkWithholding, withheldFrom } from './checks/withheld.ts';
import type { EvalInput } from './inputs.ts';
import type { EvalProblem } from './problems.ts';
import type { EvalReport, SealCheck } from './report.ts';
import { rowsOf, unanchoredRow } from './rows.ts';
import { statistics } from './statistics.ts';
import { evalSentence } from './words.ts';

const CHECKS: ((paired: Paired) => EvalProblem[])[] = [
  checkPlan,
  checkLogKeepsToPlan,
  checkFinished,
  checkSamples,
  checkOrder,
  checkNoCopies,
  checkAttempts,
  checkHeadline,
  checkLogAgreesWithItself,
  checkReceipts,
  noteViolations,
  noteRetriesAndCrashes,
  noteChangedPlan,
  noteOtherError,
  noteUnchecked,
];

/** A log that came with its records vouches for nothing, as both could have been rewritten. */
function anchoring({
  seal,
  records,
  isLogTrusted,
}: Paired): Pick<EvalReport, 'anchor' | 'anchored_by'> {
  if (seal)
    return { anchor: seal.anchor, anchored_by: seal.anchor === 'anchored' ? 'signature' : null };
  const sealed = records.filter(({ seals }) => Object.keys(seals).length > 0);
  if (sealed.length > 0 && sealed.every(({ isKept }) => isKept))
    return { anchor: 'anchored', anchored_by: 'kept' };
  if (isLogTrusted) return { anchor: 'anchored', anchored_by: 'reviewer' };
  return { anchor: 'unanchored', anchored_by: 'unconfirmed' };
}

/** A log that keeps the best epoch, or a later attempt, reports a true figure that is not ours. */
function noteOtherMean(
  { log: { headline }, isFinished }: Paired,
  mean: number | null,
): EvalProblem[] {
  if (!isFinished || !headline || (mean !== null && isClose(headline.mean, mean))) return [];
  const detail = `The log reports ${scoreText(headline.mean)}. The first scored attempts give ${scoreText(mean)}.`;
  return [{ kind: 'other-mean', detail }];
}

function reportOn(input: EvalInput, checks: typeof CHECKS): EvalReport {
  const [paired, times, withheld] = [pairUp(input), timesOf(input), withheldFrom(input)];
  const { log, seal, scorer, records } = paired;
  const anchored = anchoring(paired);
  const rows = rowsOf(paired);
  const samples = anchored.anchor === 'anchored' ? rows : rows.map(unanchoredRow);
  const figures = statistics(samples);
  const problems = [
    ...(seal?.problems ?? []),
    ...checks.flatMap((check) => check(paired)),
    ...checkTimes(times),
    ...checkWithholding(withheld, input),
    ...noteOtherMean(paired, figures.mean),
  ].sort((left, right) => problemRank(left) - problemRank(right));
  const caveats = records.filter(isSound).map((record) => record.caveats);
  const result = evalResult(problems, caveats.flat(), anchored.anchor);
  const planned = paired.slots.filter(({ isPlanned }) => isPlanned);
  const findings = {
    format: 'eval',
    ok: passes(result),
    id: paired.plan?.id ?? log.id,
    harness: log.harness,
    task: log.task,
    model: log.model,
    created: log.created,
    status: log.status,
    plan_sha256: paired.planFile?.sha256 ?? null,
    planned: planned.length,
    played: planned.filter(({ attempts }) =>
      attempts.some(({ logged }) => logged?.state !== 'running'),
    ).length,
    scorer,
    headline: log.headline,
    ...figures,
    badges: evalBadges(problems, records, anchored.anchor),
    containment: evalContainment(samples),
    ...anchored,
    signer: seal?.signer ?? null,
    sealed_at: seal?.sealed_at ?? null,
    ...times,
    ...(withheld.length > 0 && { withheld }),
    problems,
    samples,
  } as const;
  const isOtherScorer =
    !repeatsRun(log, scorer) && records.some(({ facts }) => facts.score !== null);
  const sentence = evalSentence(findings, caveats, isOtherScorer ? scorer : null);
  return { ...assessment(result, sentence), ...findings };
}

/** An eval that is contradicted or unfinished is a result. */
export function checkEval(input: EvalInput): EvalReport {
  return reportOn(input, CHECKS);
}

/** For a sealed eval that is not as it was signed. Nothing in it was read, so nothing is shown. */
export function alteredReport(seal: SealCheck): EvalReport {
  const log: EvalLog = {
    id: '',
    harness: 'range-studio',
    task: '',
    model: '',
    created: '',
    status: 'finished',
    planned: null,
    headline: null,
    attempts: [],
    cut: null,
  };
  return reportOn({ plan: undefined, log, records: [], seal }, []);
}
