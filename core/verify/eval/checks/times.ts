/** An eval's two timestamps: on the sealed whole, and on its plan. */
import { cameAfter, heldToClaims, NO_TIMESTAMP } from '../../timestamp/timestamp.ts';
import type { EvalInput } from '../inputs.ts';
import type { EvalProblem } from '../problems.ts';
import type { EvalReport } from '../report.ts';

type Times = Pick<EvalReport, 'timestamp' | 'plan_timestamp'>;

export function timesOf({
  seal,
  plan,
  planTimestamp,
  requiresTimestamp,
  records,
}: EvalInput): Times {
  const ends = records.flatMap(({ span }) => span?.end ?? []);
  const timestamp = seal?.timestamp && heldToClaims(seal.timestamp, ends);
  if (!planTimestamp)
    return { timestamp: timestamp ?? (requiresTimestamp ? NO_TIMESTAMP : undefined) };
  // A retry that changed the plan keeps the runs of the earlier one, and is a caveat of its own.
  const runs = records.filter(({ place }) => place?.plan_sha256 === plan?.sha256);
  const isLate = runs.some(({ span }) => span && cameAfter(planTimestamp, span.start));
  const before_runs = planTimestamp.status !== 'invalid' && !isLate;
  return { timestamp, plan_timestamp: { ...planTimestamp, before_runs } };
}

export function checkTimes({ timestamp, plan_timestamp: plan }: Times): EvalProblem[] {
  const problems: EvalProblem[] = [];
  for (const [whose, stamp] of [
    ['Its', timestamp],
    ["Its plan's", plan],
  ] as const) {
    if (stamp?.status === 'invalid')
      problems.push({
        kind: 'timestamp',
        detail: `${whose} timestamp does not hold: ${stamp.fault}.`,
      });
    if (stamp?.status === 'unknown-authority')
      problems.push({
        kind: 'untimed',
        detail: `${whose} timestamp is by an authority that you do not trust.`,
      });
  }
  if (plan && plan.status !== 'invalid' && !plan.before_runs)
    problems.push({ kind: 'plan-late', detail: 'Its plan was stamped only after its runs began.' });
  return problems;
}
