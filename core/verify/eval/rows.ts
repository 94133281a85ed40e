/** A row for each attempt, and for each planned sample that has none. */
import { passes } from '../pass-rule.ts';
import { type Assessment, assessment } from '../words/assess.ts';
import {
  type Attempt,
  countedIn,
  type Paired,
  pairUp,
  type Slot,
  scoreBy,
  scoreOf,
} from './attempts.ts';
import { checkAttempt } from './checks/attempt.ts';
import { type EvalInput, NO_FACTS } from './inputs.ts';
import type { EvalRow } from './report.ts';

export function whyUnscored({ logged, record }: Attempt): string {
  if (logged?.state === 'running') return 'still running';
  if (logged?.state === 'crashed' && !logged.binding) return 'crashed';
  if (!record) return 'its record is missing';
  if (!passes(record.verdict.result)) return 'its record is broken';
  if (logged?.state === 'crashed') return 'crashed';
  const { ended_by, validity } = record.facts;
  if (ended_by === 'stopped') return 'stopped';
  if (validity && validity !== 'valid') return `its run was ${validity}`;
  return logged ? 'no score' : 'not in the log';
}

function verdictOn(attempt: Attempt, paired: Paired, leftOut: string | null): Assessment | null {
  const { record, logged } = attempt;
  const [problem] = checkAttempt(attempt, paired);
  if (problem) return assessment('fails', problem.detail);
  if (logged?.state === 'running') return null;
  if (record?.verdict.result === 'violated') return record.verdict;
  if (logged?.state === 'crashed') {
    const cause = logged.failure ? `: ${logged.failure.message.replace(/\.$/, '')}` : '';
    return assessment('crashed', `It crashed${cause}.`);
  }
  if (leftOut === null) return record?.verdict ?? null;
  return assessment('left-out', `It is left out of the mean: ${leftOut}.`);
}

function emptyRow({ id, epoch }: Slot, { log, isFinished }: Paired): EvalRow {
  const isToCome = log.status === 'running' && !log.cut;
  let [why, result] = ['never run', 'unfinished' as Assessment['result']];
  if (isFinished) [why, result] = ['missing from the log', 'fails'];
  else if (log.cut) why = 'lost where the log was cut';
  return {
    ...NO_FACTS,
    id,
    epoch,
    attempt: 0,
    state: 'planned',
    record: null,
    left_out: isToCome ? 'not yet run' : why,
    verdict: isToCome ? null : assessment(result, `It was planned, and was ${why}.`),
    seals: null,
  };
}

function rowsOfSlot(slot: Slot, paired: Paired, isChecking: boolean): EvalRow[] {
  if (slot.attempts.length === 0) return [emptyRow(slot, paired)];
  const awaits = ({ record }: Attempt): boolean => isChecking && !record;
  const scoreFor = (one: Attempt): number | null =>
    awaits(one) ? scoreBy(one.logged?.scores, paired.scorer) : scoreOf(one, paired);
  const counted = isChecking
    ? slot.attempts.find((one) => slot.isPlanned && scoreFor(one) !== null)
    : countedIn(slot, paired);
  return slot.attempts.map((one) => {
    const { id, epoch, attempt, logged, record } = one;
    const facts = record?.facts ?? NO_FACTS;
    const score = scoreFor(one);
    let why: string | null = null;
    if (!slot.isPlanned) why = 'not planned';
    else if (score !== null) why = one === counted ? null : 'an earlier attempt counts';
    else if (awaits(one) && logged?.state !== 'running')
      why = logged?.state === 'crashed' ? 'crashed' : 'no score';
    else why = whyUnscored(one);
    return {
      id,
      epoch,
      attempt,
      state: logged?.state ?? (score === null ? 'crashed' : 'ended'),
      ...facts,
      score: score ?? facts.score,
      record: record?.location ?? null,
      left_out: why,
      verdict: awaits(one) ? null : verdictOn(one, paired, why),
      seals: logged?.binding?.seals ?? null,
    };
  });
}

export function rowsOf(paired: Paired, isChecking = false): EvalRow[] {
  return paired.slots.flatMap((slot) => rowsOfSlot(slot, paired, isChecking));
}

const UNANCHORED = assessment(
  'unanchored',
  'Its record agrees with the log, but nothing outside them vouches for either.',
);

/** No row is greener than the eval's anchor allows. */
export function unanchoredRow(row: EvalRow): EvalRow {
  return row.verdict?.result === 'passes' ? { ...row, verdict: UNANCHORED } : row;
}

/**
 * The rows while records are still being checked, in linear time. An attempt whose record is not
 * yet among them has the log's word for its score, and no verdict.
 */
export function rowsSoFar(input: EvalInput): EvalRow[] {
  return rowsOf(pairUp(input), true);
}
