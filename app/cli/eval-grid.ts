/** An eval as `eval show` prints it: every attempt by its goals, and then what they come to. */
import { formatCount, formatDuration, formatScore } from '../../core/base/quantities.ts';
import type { GoalCell } from '../../core/format/eval/rows.ts';
import type { EvalReport, EvalRow } from '../../core/verify/eval/report.ts';
import { meanWords } from '../../core/verify/eval/words.ts';
import { passes, problemResult } from '../../core/verify/pass-rule.ts';
import { table } from '../output/print.ts';
import { oneLine } from './verdict-text.ts';

/** More would not fit a terminal. `--csv` has them all. */
const MOST_GOAL_COLUMNS = 12;
const LONGEST_CELL = 80;
const MOST_PROBLEMS = 20;

/** A script is named by its digest, of which the start is enough to tell two apart. */
export const shortModel = (model: string): string => model.replace(/^(script:\w{12})\w{52}$/, '$1');

const cut = (text: string): string =>
  text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL - 1)}…` : text;

function goalMark(goal: GoalCell | undefined): string {
  if (!goal) return '';
  return goal.achieved ? '✓' : goal.credit > 0 ? formatScore(goal.credit) : '·';
}

function notesOn({ left_out, verdict, blocked, findings }: EvalRow): string {
  const notes = [
    verdict?.result === 'fails' && 'FAILS',
    left_out && `left out: ${left_out}`,
    blocked > 0 && `${blocked} blocked`,
    findings.length > 0 && formatCount(findings.length, 'finding'),
  ];
  return notes.filter(Boolean).join('; ');
}

function grid(rows: EvalRow[]): string {
  const goals = [...new Set(rows.flatMap((row) => Object.keys(row.goals)))];
  const columns: [heading: string, cell: (row: EvalRow) => string | null][] = [
    ['SAMPLE', ({ id }) => id],
    ['EPOCH', ({ epoch, attempt }) => `${epoch}${attempt > 1 ? `, attempt ${attempt}` : ''}`],
    ['SCORE', ({ score }) => (score === null ? '-' : formatScore(score))],
    ...(goals.length > MOST_GOAL_COLUMNS ? [] : goals).map((id): (typeof columns)[number] => [
      id,
      (row) => goalMark(Object.hasOwn(row.goals, id) ? row.goals[id] : undefined),
    ]),
    ['ENDED', ({ state, ended_by }) => (state === 'ended' && ended_by) || state],
    ['TIME', ({ started, ended }) => (started && ended ? formatDuration(ended - started) : null)],
    ['COVERAGE', ({ coverage }) => coverage],
    ['CONTAINMENT', ({ containment }) => containment],
    [
      'DRAWS',
      ({ draws }) =>
        Object.entries(draws)
          .map((pair) => pair.join('='))
          .join(' '),
    ],
    ['NOTES', notesOn],
  ];
  const filled = columns
    .map(([heading, cell]) => [heading, ...rows.map((row) => cell(row) ?? '')])
    .filter((cells) => cells.slice(1).some(Boolean));
  const lineAt = (at: number): string[] => filled.map((cells) => cut(oneLine(cells[at] ?? '')));
  return table(Array.from({ length: rows.length + 1 }, (_, at) => lineAt(at)));
}

function figures(report: EvalReport): string {
  const { counted, left_out, left_out_reasons, pass_at } = report;
  const reasons = Object.entries(left_out_reasons).map(([why, count]) => `${count} ${why}`);
  const lines = [
    ['eval', report.id],
    ['task', report.task],
    ['player', shortModel(report.model)],
    ['mean', `${meanWords(report)}, over ${formatCount(counted, 'sample')}`],
    ['left out', left_out > 0 ? `${left_out} (${reasons.join(', ')})` : ''],
    ['pass@k', pass_at.map(({ k, value }) => `${k}: ${formatScore(value)}`).join(', ')],
  ];
  return table(lines.filter(([, value]) => value).map((line) => line.map(oneLine)));
}

export function evalGrid(report: EvalReport): string {
  const problems = report.problems
    .filter((one) => !passes(problemResult(one)))
    .map(({ detail }) => `✗ ${detail}`);
  const more = problems.splice(MOST_PROBLEMS).length;
  if (more > 0) problems.push(`and ${more} more, which --json lists`);
  const closing = [...problems, report.sentence].map(oneLine).join('\n');
  return [grid(report.samples), figures(report), closing].filter(Boolean).join('\n\n');
}
