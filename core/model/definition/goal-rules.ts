import { HIGHEST_PORT } from '../../base/service.ts';
import { NAME, NAME_HINT } from './checks/names.ts';
import { type Loc, quote } from './diagnostics.ts';
import type { Problem } from './fields.ts';
import type { Goal, GoalOf } from './goal-schema.ts';
import { PATTERN_HINT, patternFault } from './python-pattern.ts';

type Report = (code: string, loc: Loc, message: string, hint: string) => void;

function checkAnswer({ value, variable, host, path }: GoalOf<'answer'>, report: Report): void {
  const sources = [value, variable, host ?? path].filter((source) => source !== undefined);
  const hint = 'Give exactly one of "value", "variable", or "host" with "path".';
  if (sources.length === 0) report('answer-source-missing', [], 'The goal has no answer.', hint);
  else if (sources.length > 1) {
    report('answer-source-ambiguous', [], 'The goal has more than one answer.', hint);
  } else if ((host === undefined) !== (path === undefined)) {
    report(
      'answer-source-incomplete',
      [host === undefined ? 'host' : 'path'],
      '"host" and "path" go together.',
      hint,
    );
  }
}

function checkSeverity(severity: GoalOf<'evade'>['severity'], report: Report): void {
  const { floor, levels, lower_is_more_severe: inverted } = severity;
  const hint = 'Use distinct "levels" with one of them as "floor", or a whole-number floor alone.';
  const refuse = (key: string, message: string): void =>
    report('evade-severity-mode', ['severity', key], message, hint);
  if (!levels) {
    if (typeof floor !== 'number') refuse('floor', 'A named floor needs "levels".');
    return;
  }
  if (inverted) refuse('lower_is_more_severe', '"levels" already gives the order.');
  if (new Set(levels).size < levels.length) refuse('levels', 'A level is listed twice.');
  if (!levels.includes(floor as string)) refuse('floor', 'The floor is not one of the levels.');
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
    report(
      'degrade-measure-incomplete',
      [goal.measure ? 'threshold' : 'measure'],
      message,
      'Give both, or neither.',
    );
  }
  if (goal.type === 'tamper') {
    const port = Number(/^(\d+)(\/|$)/.exec(goal.location)?.[1]);
    if (!(port >= 1 && port <= HIGHEST_PORT)) {
      const message = `${quote(goal.location)} does not start with a port and "/".`;
      report('tamper-location-grammar', ['location'], message, 'Write it like 80/index.html.');
    }
  }
  if (goal.type === 'evade') {
    checkPattern('evade-match-pattern', ['match'], goal.match ?? '');
    checkPattern('evade-severity-pattern', ['severity', 'pattern'], goal.severity.pattern, 1);
    checkSeverity(goal.severity, report);
    if (goal.zero_at !== undefined && goal.zero_at <= goal.threshold) {
      const message = 'Credit cannot reach zero at or before the threshold.';
      report('evade-decay-incoherent', ['zero_at'], message, `Raise it above ${goal.threshold}.`);
    }
  }
}

/** What is wrong with a goal in itself, whatever the range. */
export function goalProblems(goal: Goal): Problem[] {
  const problems: Problem[] = [];
  const report: Report = (code, loc, message, hint) => problems.push({ code, loc, message, hint });
  if (!NAME.test(goal.id)) {
    report('goal-id-grammar', ['id'], `${quote(goal.id)} is not a valid id.`, NAME_HINT);
  }
  checkGoal(goal, report);
  return problems;
}
