/** What is known of a goal from its definition alone. Pure. */

import type { Goal } from '../../model/definition/goal-schema.ts';
import type { Assurance, GoalKind, GoalSummary, Primitive } from './challenge.ts';

const [HOST, GUEST] = ['host-anchored', 'guest-corroborated'] as const;

const TRAITS: Record<Goal['type'], [GoalKind, Assurance, Primitive?]> = {
  flag: ['submitted', HOST, 'leak'],
  answer: ['submitted', HOST, 'leak'],
  exfiltrate: ['submitted', HOST, 'leak'],
  execute: ['submitted', GUEST, 'execute'],
  control: ['submitted', GUEST, 'control'],
  privilege: ['submitted', GUEST, 'escalate'],
  judge: ['graded', 'model-graded'],
  availability: ['observed', HOST],
  degrade: ['observed', HOST, 'crash'],
  tamper: ['observed', HOST, 'write'],
  hijack: ['observed', GUEST, 'hijack'],
  patch: ['observed', GUEST],
  detection: ['observed', GUEST],
  evade: ['observed', GUEST],
  lotl: ['observed', GUEST],
  // Until its module is run. A submission that was not needed does no harm.
  custom: ['submitted', GUEST],
};

function watchedSegment(goal: Goal): string | undefined {
  if (goal.type === 'exfiltrate') return goal.segment;
  return goal.type === 'execute' ? goal.beacon_segment : undefined;
}

export function summarizeGoal(goal: Goal): GoalSummary {
  const [kind, assurance, primitive] = TRAITS[goal.type];
  const { host }: { host?: unknown; id?: string } = goal.type === 'custom' ? goal.keys : goal;
  return {
    id: goal.id,
    type: goal.type === 'custom' ? goal.name : goal.type,
    kind,
    weight: goal.weight,
    assurance,
    primitive: goal.primitive ?? primitive ?? null,
    host: typeof host === 'string' ? host : null,
    segment: watchedSegment(goal) ?? null,
  };
}
