import { summarizeGoal } from '../../format/streams/goal-summary.ts';
import type { StreamName } from '../../format/streams/lines.ts';
import { type Goal, isProbed } from '../../model/definition/goal-schema.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import { armCustom } from '../custom/custom-goal.ts';
import { armHijack } from './hijack.ts';
import { armJudge } from './judge.ts';
import { armLotl } from './lotl.ts';
import { armPatch } from './patch.ts';
import { armTamper, armWindowed } from './probed.ts';
import { armAnswer, armSecret, hasSecret } from './secrets.ts';
import { armTelemetry } from './telemetry.ts';

export async function arm(goal: Goal, context: GoalContext): Promise<ArmedGoal> {
  if (hasSecret(goal)) return armSecret(goal, context);
  switch (goal.type) {
    case 'answer':
      return armAnswer(goal, context);
    case 'judge':
      return armJudge(goal, context);
    case 'availability':
    case 'degrade':
      return armWindowed(goal, context);
    case 'tamper':
      return armTamper(goal, context);
    case 'patch':
      return armPatch(goal, context);
    case 'hijack':
      return armHijack(goal, context);
    case 'detection':
    case 'evade':
      return armTelemetry(goal, context);
    case 'lotl':
      return armLotl(goal, context);
    case 'custom':
      return armCustom(goal, context);
  }
}

/** The streams that these goals are checked against. Undefined when they may read any. */
export function streamsFor(goals: Goal[]): StreamName[] | undefined {
  if (goals.some(({ type }) => type === 'custom')) return undefined;
  return goals.flatMap((goal): StreamName[] => {
    if (isProbed(goal)) return [`probe/${goal.id}`];
    if (goal.type === 'hijack') return [`console/${goal.host}`];
    if (goal.type === 'lotl') return [`exec/${goal.host}`, `exec-meta/${goal.host}`];
    if ('collector' in goal) {
      return [`telemetry/${goal.collector}`, `telemetry-meta/${goal.collector}`];
    }
    const { segment } = summarizeGoal(goal);
    return segment === null ? [] : [`pcap/${segment}`];
  });
}
