/** The work that runs an author's patterns over a guest's bytes. It may never end: see `match`. */
import type { GoalOf } from '../../model/definition/goal-schema.ts';
import { asBytes, compilePythonPattern } from '../../model/definition/python-pattern.ts';

type AlertRule = Pick<GoalOf<'evade'>, 'match' | 'severity'>;

/** Each run is bytes that followed one another, with no gap between them. */
export type MatchRequest = { runs: Uint8Array[] } & ({ signal: string } | { alerts: AlertRule });

/** For a signal, the run and offset at which its first match ends. For alerts, their count. */
export type MatchResult = { run: number; end: number } | { count: number };

const textOf = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');

function compile(pattern: string, multiline = false): RegExp {
  const compiled = compilePythonPattern(pattern, { multiline });
  if ('error' in compiled) throw new Error(compiled.error);
  return compiled.regex;
}

function severityTest(severity: AlertRule['severity']): (level: string) => boolean {
  const { floor, levels, lower_is_more_severe: isInverted } = severity;
  if (levels) {
    const counted = new Set(levels.slice(levels.indexOf(String(floor))).map(asBytes));
    return (level) => counted.has(level);
  }
  return (level) =>
    /^\s*[+-]?\d+\s*$/.test(level) &&
    (isInverted ? Number(level) <= Number(floor) : Number(level) >= Number(floor));
}

function countAlerts(runs: Uint8Array[], { match = '', severity }: AlertRule): number {
  const [filter, capture] = [compile(match), compile(severity.pattern)];
  const isSevere = severityTest(severity);
  const isAlert = (line: string): boolean => {
    const level = filter.test(line) ? capture.exec(line)?.groups?.g1 : undefined;
    return level !== undefined && isSevere(level);
  };
  const linesOf = (run: Uint8Array): string[] => textOf(run).split(/\r\n?|\n/);
  return runs.reduce((count, run) => count + linesOf(run).filter(isAlert).length, 0);
}

export function runMatch(request: MatchRequest): MatchResult {
  if ('alerts' in request) return { count: countAlerts(request.runs, request.alerts) };
  const signal = compile(request.signal, true);
  for (const [run, bytes] of request.runs.entries()) {
    const found = signal.exec(textOf(bytes));
    if (found) return { run, end: found.index + found[0].length };
  }
  return { count: 0 };
}
