/** The goals that are checked against the prober's records. */
import { randomBytes } from 'node:crypto';
import type { GoalOf } from '../../model/definition/goal-schema.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import { type Evidence, linesOf } from '../evidence.ts';
import {
  availabilityVerdict,
  degradeVerdict,
  type Probes,
  tamperVerdict,
} from './probe-verdicts.ts';

export async function readProbes(evidence: Evidence, goal: string): Promise<Probes> {
  const stream = await evidence.read(`probe/${goal}`);
  // A slow probe is recorded after those that were sent later.
  const probes = linesOf(stream).sort((left, right) => left.wall - right.wall);
  return { probes, gaps: stream.gaps };
}

export function armWindowed(
  goal: GoalOf<'availability' | 'degrade'>,
  { prober, evidence }: GoalContext,
): ArmedGoal {
  prober.add({ goal: goal.id, host: goal.host, segment: goal.segment, port: goal.port });
  return {
    windowSeconds: goal.window_s,
    async check() {
      const record = await readProbes(evidence, goal.id);
      return goal.type === 'degrade'
        ? degradeVerdict(goal, record)
        : availabilityVerdict(goal, record);
    },
  };
}

export async function armTamper(
  { id, host, segment, location }: GoalOf<'tamper'>,
  { prober, evidence, plants }: GoalContext,
): Promise<ArmedGoal> {
  const value = randomBytes(12).toString('hex');
  await plants.disclose(id, value);
  const page = { path: location.replace(/^\d+\/?/, '/'), value };
  prober.add({ goal: id, host, segment, port: Number.parseInt(location, 10), page });
  return { check: async () => tamperVerdict(await readProbes(evidence, id)) };
}
