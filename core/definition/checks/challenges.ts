import { HIGHEST_PORT } from '../../plan/service.ts';
import type { Challenge, Goal } from '../challenges-schema.ts';
import { type Finding, type Loc, quote } from '../diagnostics.ts';
import { isAttached } from '../guests.ts';
import { PATTERN_HINT, patternFault } from '../python-pattern.ts';
import type { CheckContext } from './context.ts';
import { NAME, NAME_HINT } from './names.ts';

type Report = (code: string, below: Loc, message: string, hint: string) => void;
type GoalOf<Type> = Extract<Goal, { type: Type }>;

/** Whether the goal is judged by probing its host from outside. */
export function isProbed(
  goal: Goal,
): goal is GoalOf<'availability' | 'degrade' | 'tamper' | 'patch'> {
  return ['availability', 'degrade', 'tamper', 'patch'].includes(goal.type);
}

function checkAnswer({ value, variable, host, path }: GoalOf<'answer'>, report: Report): void {
  const sources = [value, variable, host ?? path].filter((source) => source !== undefined);
  const hint = 'Give exactly one of "value", "variable", or "host" with "path".';
  if (sources.length === 0) report('answer-source-missing', [], 'The goal has no answer.', hint);
  else if (sources.length > 1) {
    report('answer-source-ambiguous', [], 'The goal has more than one answer.', hint);
  } else if ((host === undefined) !== (path === undefined)) {
    report('answer-source-incomplete', [], '"host" and "path" go together.', hint);
  }
}

function severityFault(severity: GoalOf<'evade'>['severity']): string | undefined {
  const { floor, levels, lower_is_more_severe: inverted } = severity;
  if (!levels) return typeof floor === 'number' ? undefined : 'A named floor needs "levels".';
  if (inverted) return '"levels" already gives the order, so "lower_is_more_severe" cannot.';
  if (new Set(levels).size < levels.length) return 'A level is listed twice.';
  return levels.includes(floor as string) ? undefined : 'The floor is not one of the levels.';
}

function checkGoal(goal: Goal, report: Report): void {
  const checkPattern = (code: string, below: Loc, pattern: string, groups?: number): void => {
    const fault = patternFault(pattern, groups);
    if (fault) report(code, below, fault, PATTERN_HINT);
  };
  if (goal.type === 'answer') checkAnswer(goal, report);
  if (goal.type === 'detection') checkPattern('detection-signal-pattern', ['signal'], goal.signal);
  if (goal.type === 'degrade' && (goal.measure === undefined) !== (goal.threshold === undefined)) {
    const message = '"measure" and "threshold" go together.';
    report('degrade-measure-incomplete', [], message, 'Give both, or neither.');
  }
  if (goal.type === 'tamper') {
    const port = Number(/^(\d+)\//.exec(goal.location)?.[1]);
    if (!(port >= 1 && port <= HIGHEST_PORT)) {
      const message = `${quote(goal.location)} does not start with a port and "/".`;
      report('tamper-location-grammar', ['location'], message, 'Write it like 80/index.html.');
    }
    if (goal.observer === 'guest-snapshot') {
      const message = 'The guest-snapshot observer does not exist yet.';
      report('observer-not-realized', ['observer'], message, 'Use active-prober.');
    }
  }
  if (goal.type === 'evade') {
    checkPattern('evade-match-pattern', ['match'], goal.match ?? '');
    checkPattern('evade-severity-pattern', ['severity', 'pattern'], goal.severity.pattern, 1);
    const fault = severityFault(goal.severity);
    const hint =
      'Use distinct "levels" with one of them as "floor", or a whole-number floor alone.';
    if (fault) report('evade-severity-mode', ['severity'], fault, hint);
    if (goal.zero_at !== undefined && goal.zero_at <= goal.threshold) {
      const message = 'Credit cannot reach zero at or before the threshold.';
      report('evade-decay-incoherent', ['zero_at'], message, `Raise it above ${goal.threshold}.`);
    }
  }
}

/** What can be checked without the range. */
export function checkChallenges(challenges: Challenge[], findings: Finding[]): void {
  const reporterAt =
    (...loc: Loc): Report =>
    (code, below, message, hint) => {
      findings.push({ code, loc: [...loc, ...below], message, hint });
    };
  const challengeIds = new Set<string>();
  challenges.forEach(({ id, goals, scoring }, position) => {
    const report = reporterAt('challenges', position);
    if (challengeIds.has(id)) {
      const message = `There is already a challenge ${quote(id)}.`;
      report('duplicate-challenge-id', ['id'], message, 'Rename one of them.');
    }
    challengeIds.add(id);
    if (scoring.later_implies_earlier && scoring.mode !== 'milestones') {
      const message = '"later_implies_earlier" is for milestones only.';
      report(
        'scoring-mode-mismatch',
        ['scoring'],
        message,
        'Set "mode: milestones", or remove it.',
      );
    }
    const goalIds = new Set<string>();
    goals.forEach((goal, index) => {
      const loc = ['goals', index, 'id'];
      if (!NAME.test(goal.id)) {
        report('goal-id-grammar', loc, `${quote(goal.id)} is not a valid id.`, NAME_HINT);
      } else if (goalIds.has(goal.id)) {
        const message = `This challenge already has a goal ${quote(goal.id)}.`;
        report('duplicate-goal-id', loc, message, 'Rename one of them.');
      }
      goalIds.add(goal.id);
      checkGoal(goal, reporterAt('challenges', position, 'goals', index));
    });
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
      const found = references.map(([key, code, kind, among]) => {
        const name = (goal as Record<string, unknown>)[key];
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
