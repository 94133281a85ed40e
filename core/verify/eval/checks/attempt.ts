/** What the log says of one attempt is what that attempt's record says. */
import { passes } from '../../pass-rule.ts';
import {
  type Attempt,
  claimOf,
  isSound,
  type Paired,
  placeText,
  problemAt,
  quoted,
  repeatsRun,
  runScore,
  scoreBy,
  scoreText,
  sealedScore,
  sealsKey,
} from '../attempts.ts';
import { nameOf } from '../inputs.ts';
import type { EvalProblem } from '../problems.ts';
import { recordKeepsToPlan } from './plan.ts';

type AttemptCheck = (attempt: Attempt, paired: Paired) => EvalProblem | undefined;

const recordIsThere: AttemptCheck = (attempt) => {
  const { record, logged } = attempt;
  if (record || !logged || (logged.state !== 'ended' && !logged.binding)) return undefined;
  const name = logged.binding ? ` ${quoted(nameOf(logged.binding))}` : '';
  return problemAt(attempt, 'record-missing', `its record${name} is not here`);
};

const recordIsSound: AttemptCheck = (attempt, { isFinished }) => {
  const { record, logged } = attempt;
  if (!record || passes(record.verdict.result)) return undefined;
  // A run that is only starting, or that died then, leaves a folder with nothing to read.
  const mayBeEmpty = logged ? logged.state !== 'ended' && !logged.binding : !isFinished;
  if (logged?.state === 'running' || (mayBeEmpty && record.verdict.result === 'skipped'))
    return undefined;
  return problemAt(attempt, 'record-broken', record.verdict.sentence);
};

const recordIsItsOwn: AttemptCheck = (attempt, { ids }) => {
  const { record, logged, id, epoch } = attempt;
  const own = isSound(record) && logged ? claimOf(record, ids) : undefined;
  if (!own || (own.id === id && own.epoch === epoch)) return undefined;
  return problemAt(attempt, 'sample-swapped', `its record is that of ${placeText(own)}`);
};

const recordIsTheBoundOne: AttemptCheck = (attempt) => {
  const { record, logged } = attempt;
  if (!isSound(record) || !logged?.binding) return undefined;
  if (sealsKey(record.seals) === sealsKey(logged.binding.seals)) return undefined;
  return problemAt(attempt, 'record-replaced', 'its record has other seals than the log holds');
};

const recordIsLogged: AttemptCheck = (attempt, paired) => {
  const { record, logged, isSuperseded } = attempt;
  if (logged || !isSound(record) || !paired.isFinished) return undefined;
  // A first try that shows its own crash hides nothing, and is named as retried.
  if (isSuperseded && record.place && sealedScore(attempt, paired) === null) return undefined;
  const score = sealedScore(attempt, paired) ?? runScore(record);
  const scored = score === null ? '' : `, which scored ${scoreText(score)}`;
  const what = `the log does not have the record ${quoted(nameOf(record))}${scored}`;
  return problemAt(attempt, 'record-omitted', what);
};

const scoresAreUnchanged: AttemptCheck = (attempt, { log }) => {
  const { record, logged } = attempt;
  if (!isSound(record) || !logged) return undefined;
  const sealed = record.account?.scores ?? {};
  for (const [scorer, claimed] of Object.entries(logged.scores)) {
    const isSealed = Object.hasOwn(sealed, scorer);
    if (claimed === null || !(isSealed || repeatsRun(log, scorer))) continue;
    const recorded = isSealed ? scoreBy(sealed, scorer) : runScore(record);
    if (claimed === recorded) continue;
    const what = `the log gives it ${scoreText(claimed)}, and its record has ${scoreText(recorded)}`;
    return problemAt(attempt, 'score-edited', what);
  }
  return undefined;
};

/** Calling the worst samples crashed or unscored would take them out of the mean. */
const scoreIsNotDropped: AttemptCheck = (attempt, paired) => {
  const { record, logged, isSuperseded } = attempt;
  if (!isSound(record) || !logged || logged.state === 'running') return undefined;
  // A harness that is killed between a seal and its own log forgets a score honestly. It still counts.
  const wasCutOff = record.caveats.some((one) => one === 'unsealed' || one === 'reaped');
  const mayHaveForgotten = isSuperseded || wasCutOff || !paired.isFinished;
  if (logged.state === 'crashed' && (mayHaveForgotten || record.fault !== null)) return undefined;
  const given: [string | null, number | null][] = [
    [paired.scorer, sealedScore(attempt, paired)],
    ...Object.entries(record.account?.scores ?? {}),
  ];
  const [, dropped = null] =
    given.find(([scorer, score]) => score !== null && scoreBy(logged.scores, scorer) === null) ??
    [];
  if (dropped === null) return undefined;
  const called = logged.state === 'crashed' ? 'crashed' : 'unscored';
  const what = `the log calls it ${called}, and its record has a score of ${scoreText(dropped)}`;
  return problemAt(attempt, 'score-dropped', what);
};

const messagesAreUnchanged: AttemptCheck = (attempt, { log }) => {
  const { record, logged, isSuperseded } = attempt;
  const account = record?.account;
  if (log.withheld_sha256 || !account || !logged || logged.state === 'running') return undefined;
  // A log keeps only the error of an attempt that it went on to retry.
  if (logged.state === 'crashed' && isSuperseded && !logged.message_digests) return undefined;
  const [claimed, sealed] = [logged.message_digests ?? [], account.message_digests];
  const at = sealed.findIndex((digest, index) => digest !== claimed[index]);
  const part = Object.keys(account.part_digests).find(
    (name) => logged.part_digests?.[name] !== account.part_digests[name],
  );
  let what: string | undefined;
  if (claimed.length !== sealed.length)
    what = `the log has ${claimed.length} of its messages, and its record has ${sealed.length}`;
  else if (at >= 0) what = `message ${at + 1} is not the one in its record`;
  else if (part !== undefined) what = `${part.slice(0, 200)} is not as its record has it`;
  return what === undefined ? undefined : problemAt(attempt, 'message-edited', what);
};

/** If one of these fails, the record says nothing of this attempt, and the rest would be noise. */
const IDENTITY = [
  recordIsThere,
  recordIsSound,
  recordKeepsToPlan,
  recordIsItsOwn,
  recordIsTheBoundOne,
  recordIsLogged,
];
const CONTENT = [scoresAreUnchanged, scoreIsNotDropped, messagesAreUnchanged];

export function checkAttempt(attempt: Attempt, paired: Paired): EvalProblem[] {
  for (const check of IDENTITY) {
    const problem = check(attempt, paired);
    if (problem) return [problem];
  }
  return CONTENT.flatMap((check) => check(attempt, paired) ?? []);
}

export function checkAttempts(paired: Paired): EvalProblem[] {
  return paired.attempts.flatMap((attempt) => checkAttempt(attempt, paired));
}
