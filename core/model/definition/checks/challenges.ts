import type { Challenge } from '../challenges-schema.ts';
import { type Loc, quote } from '../diagnostics.ts';
import { isProbed } from '../goal-schema.ts';
import { isAttached } from '../guests.ts';
import type { CheckContext } from './context.ts';

export function checkChallengeIds(challenges: Challenge[], context: CheckContext): void {
  const ids = new Set<string>();
  challenges.forEach(({ id }, index) => {
    if (ids.has(id)) {
      const message = `There is already a challenge ${quote(id)}.`;
      context.error('duplicate-challenge-id', ['challenges', index, 'id'], message, 'Rename one.');
    }
    ids.add(id);
  });
}

export function checkGoalReferences(challenges: Challenge[], context: CheckContext): void {
  const { range, networksByName, guestsByName } = context;
  const hosts = new Set([...range.hosts, ...range.routers].map(({ name }) => name));
  const variables = new Set(Object.keys(range.variables));
  const telemetry = range.defense?.telemetry ?? [];
  const collectors = new Set(telemetry.flatMap(({ collector, sink }) => [collector, sink]));
  const references = [
    ['host', 'unknown-goal-host', 'host or router', hosts],
    ['segment', 'unknown-goal-segment', 'network', networksByName],
    ['beacon_segment', 'unknown-goal-segment', 'network', networksByName],
    ['variable', 'unknown-answer-variable', 'variable', variables],
    ['collector', 'unknown-collector', 'collector or sink in defense.telemetry', collectors],
  ] as const;
  challenges.forEach(({ goals }, position) => {
    goals.forEach((goal, index) => {
      const at = (key: string): Loc => ['challenges', position, 'goals', index, key];
      if (goal.type === 'tamper' && goal.observer === 'guest-snapshot') {
        const message = 'The guest-snapshot observer does not exist yet.';
        context.error('observer-not-realized', at('observer'), message, 'Use active-prober.');
      }
      const found = references.map(([key, code, kind, among]) => {
        const name = ((goal.type === 'custom' ? goal.keys : goal) as Record<string, unknown>)[key];
        return typeof name !== 'string' || context.expectName(code, at(key), kind, name, among);
      });
      if (found.includes(false) || !isProbed(goal) || goal.segment === undefined) return;
      if (isAttached(guestsByName.get(goal.host), goal.segment)) return;
      const message = `${quote(goal.host)} is not attached to ${quote(goal.segment)}.`;
      const hint = "Name one of the host's own networks: probes are not routed.";
      context.error('probe-segment-unreachable', at('segment'), message, hint);
    });
  });
}
