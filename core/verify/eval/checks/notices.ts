/** What is no contradiction, and must still be said before anyone relies on the mean. */
import { formatCount } from '../../../base/quantities.ts';
import {
  type Attempt,
  countedIn,
  isSound,
  type Paired,
  problemAt,
  quoted,
  repeatsRun,
  runScore,
  scoreOf,
  scoreText,
} from '../attempts.ts';
import type { EvalProblem } from '../problems.ts';
import { whyUnscored } from '../rows.ts';

export function noteViolations({ attempts }: Paired): EvalProblem[] {
  return attempts
    .filter(({ record }) => record?.facts.containment === 'violated')
    .map((attempt) => problemAt(attempt, 'violated', 'it broke containment'));
}

/** A crash that came just as a sample was failing shows in what its range had scored by then. */
function crashWords({ logged, record }: Attempt): string {
  const cause = logged?.failure?.message ?? record?.fault;
  const score = isSound(record) ? runScore(record) : null;
  const reached = score === null ? '' : ` with its range at a score of ${scoreText(score)}`;
  return `crashed${record ? reached : ' and left no record'}${cause ? ` (${quoted(cause)})` : ''}`;
}

export function noteRetriesAndCrashes(paired: Paired): EvalProblem[] {
  return paired.slots.flatMap((slot) => {
    const counted = countedIn(slot, paired);
    return slot.attempts.flatMap((attempt) => {
      const { logged, record, isSuperseded } = attempt;
      const hasCrashed = logged?.state === 'crashed';
      if (isSuperseded) {
        const what =
          attempt === counted
            ? `it scored ${scoreText(scoreOf(attempt, paired))} and was tried again; this first score counts`
            : `it ${hasCrashed ? crashWords(attempt) : 'had no score'}, and was tried again`;
        return problemAt(attempt, 'retried', what);
      }
      if (hasCrashed) return problemAt(attempt, 'crashed', `it ${crashWords(attempt)}`);
      if (counted || !slot.isPlanned || logged?.state !== 'ended' || !isSound(record)) return [];
      return problemAt(attempt, 'left-out', whyUnscored(attempt));
    });
  });
}

export function noteUnchecked({ attempts, log, scorer, unlisted = [] }: Paired): EvalProblem[] {
  const found = new Map<string, number>();
  const note = (what: string): unknown => found.set(what, (found.get(what) ?? 0) + 1);
  for (const { logged, record, isSuperseded } of attempts) {
    if (!logged || logged.state === 'running' || !isSound(record)) continue;
    const { account } = record;
    if (logged.state === 'ended' && !logged.binding)
      note("the log does not hold the record's seals");
    if (log.harness !== 'inspect') continue;
    if (!account && !isSuperseded)
      note('the record has no account of the messages, so an edit to them would not show');
    if (!account && logged.state === 'crashed' && runScore(record) !== null)
      note('the record has a score, and cannot show whether the crash was real');
    for (const [name, score] of Object.entries(logged.scores)) {
      // This scorer seals the record, so its own count of findings can never be in it.
      const isExempt = name !== scorer && /(?:^|\/)range_apparatus$/.test(name);
      const isSealed = Object.hasOwn(account?.scores ?? {}, name) || repeatsRun(log, name);
      if (score !== null && !isSealed && !isExempt)
        note(`the score by ${quoted(name)} is only the log's word`);
    }
  }
  return [
    ...[...found].map(([what, count]): EvalProblem => {
      return { kind: 'unchecked', detail: `For ${formatCount(count, 'attempt')}, ${what}.` };
    }),
    ...unlisted.map((name): EvalProblem => {
      return { kind: 'unlisted-file', detail: `${quoted(name)} is not part of the eval.` };
    }),
  ];
}
