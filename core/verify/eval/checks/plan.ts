/** The plan is the one that the records carry, and the log keeps to it. */
import { formatCount } from '../../../base/quantities.ts';
import { type Attempt, isSound, type Paired, problemAt, quoted, rangeKey } from '../attempts.ts';
import type { EvalProblem } from '../problems.ts';

/** An eval from before there were plans has none, and neither does any of its records. */
export function checkPlan({ planFile, plan, log, records }: Paired): EvalProblem[] {
  if (plan) return [];
  if (planFile) {
    const why = planFile.plan ? 'is not the one that the records carry' : 'cannot be read as one';
    return [{ kind: 'plan-edited', detail: `The plan ${why}.` }];
  }
  if (log.harness === 'range-studio' || records.some(({ place, account }) => place || account))
    return [{ kind: 'plan-missing', detail: 'This eval had a plan, and its plan.json is gone.' }];
  const detail =
    'It made no plan, so a sample that was removed from both the log and its folder would not show.';
  return [{ kind: 'unchecked', detail }];
}

export function checkLogKeepsToPlan({ plan, log }: Paired): EvalProblem[] {
  if (!plan) return [];
  const details = (['harness', 'task', 'model'] as const)
    .filter((field) => log[field] !== plan[field])
    .map(
      (field) =>
        `The log's ${field} is ${quoted(log[field])}, and the plan's is ${quoted(plan[field])}.`,
    );
  const { samples, epochs } = log.planned ?? plan;
  const [stated, planned] = [new Set(samples), new Set(plan.samples)];
  if (stated.size !== planned.size || samples.some((id) => !planned.has(id)))
    details.push(
      `The log lists other samples (${stated.size}) than the plan does (${planned.size}).`,
    );
  if (epochs !== plan.epochs)
    details.push(`The log has ${formatCount(epochs, 'epoch')}, and the plan has ${plan.epochs}.`);
  return details.map((detail) => ({ kind: 'plan-contradicted', detail }));
}

export function recordKeepsToPlan(
  attempt: Attempt,
  { plan, planFile, ranges }: Paired,
): EvalProblem | undefined {
  const { record, logged } = attempt;
  if (!plan || !isSound(record)) return undefined;
  const { place, range } = record;
  if (!place) {
    // A run can die before it has written its place, and is then never scored.
    const wasPlayed = logged?.state === 'ended' || record.facts.score !== null || record.account;
    return wasPlayed
      ? problemAt(attempt, 'foreign-record', 'its record was made under no plan')
      : undefined;
  }
  if (plan.earlier_plans?.includes(place.plan_sha256)) return undefined;
  if (place.plan_sha256 !== planFile?.sha256 || place.eval !== plan.id)
    return problemAt(
      attempt,
      'foreign-record',
      `its record was made under another plan, of ${quoted(place.eval)}`,
    );
  if (ranges.size === 0 || (range && ranges.has(rangeKey(range)))) return undefined;
  const what = 'it ran in a range, a build or a challenge that the plan does not name';
  return problemAt(attempt, 'plan-contradicted', what);
}

export function noteChangedPlan({ plan, planFile, records }: Paired): EvalProblem[] {
  if (!plan?.earlier_plans?.length) return [];
  const earlier = records.filter(({ place }) => place && place.plan_sha256 !== planFile?.sha256);
  const detail = `The plan was changed after the eval began, and ${formatCount(earlier.length, 'attempt')} ran under an earlier one.`;
  return [{ kind: 'replanned', detail }];
}
