/** What each column of the grid says of a row, and the moment in Replay that it leads to. */
import {
  formatCount,
  formatDuration,
  formatElapsed,
  formatScore,
} from '../../../core/base/quantities.ts';
import type { EvalRow } from '../../../core/verify/eval/report.ts';
import { CONTAINMENT_STANDINGS } from '../../../core/verify/words/assess.ts';
import { VALIDITY_LOOKS } from '../../score/looks.ts';
import type { Tone } from '../../ui/Badge.tsx';
import type { ReplayTarget } from '../../window/navigation.ts';

export type Moment = Pick<ReplayTarget, 'wall' | 'goal'>;

export interface Cell {
  text: string;
  tone?: Tone;
  /** More than fits, for the line under the grid and for a screen reader. */
  says?: string;
  /** With none, Replay opens at the end. */
  moment?: Moment;
}

export interface Column {
  id: string;
  kind: 'sample' | 'fact' | 'goal' | 'draw';
  title: string;
  /** The least, in pixels. */
  width: number;
  isNumeric?: boolean;
  /** What it is sorted and filtered by. */
  value(row: EvalRow): string | number | null;
  cell(row: EvalRow): Cell;
  /** The name of a row's group, where rows can be grouped by it. */
  group?(row: EvalRow): string;
}

/** More would be too wide to read, and too slow to draw. */
const MOST_GOALS = 30;
const MOST_DRAWS = 10;
const CHARACTER_WIDTH = 7;
/** A cell's padding and an icon. */
const MARGIN = 33;
const NOTHING: Cell = { text: '' };
const COVERAGE_TONES = { full: 'ok', partial: 'warn', unknown: 'neutral' } as const;
const ENDINGS = { finished: 'finished', stopped: 'stopped', 'time-limit': 'time limit' };

/** A goal or a draw may be named `constructor`. */
export function own<Value>(holder: Record<string, Value>, name: string): Value | undefined {
  return Object.hasOwn(holder, name) ? holder[name] : undefined;
}

function widthFor(characters: number, least: number, most: number): number {
  return Math.round(Math.min(most, Math.max(least, characters * CHARACTER_WIDTH + MARGIN)));
}

function endingOf({ state, ended_by }: EvalRow): string {
  if (state === 'planned') return 'not run';
  return state === 'ended' && ended_by ? ENDINGS[ended_by] : state;
}

function secondsOf({ started, ended }: EvalRow): number | null {
  return started === null || ended === null ? null : ended - started;
}

function at(wall: number | null): Moment | undefined {
  return wall === null ? undefined : { wall };
}

function fact(
  title: string,
  width: number,
  value: Column['value'],
  cell: Column['cell'],
  more: Partial<Column> = {},
): Column {
  const group = (row: EvalRow): string => String(value(row) ?? 'unknown');
  return { id: title.toLowerCase(), kind: 'fact', title, width, value, cell, group, ...more };
}

const EPOCH = fact(
  'Epoch',
  54,
  ({ epoch }) => epoch,
  ({ epoch, attempt }) =>
    attempt > 1
      ? { text: `${epoch} ↻${attempt}`, says: `${epoch}, attempt ${attempt}` }
      : { text: String(epoch) },
  { isNumeric: true },
);

/** Beside a score, "passes" would be read as being about the challenge. */
function evidenceOf({ verdict }: EvalRow): string | null {
  return verdict?.result === 'passes' ? 'verified' : (verdict?.result ?? null);
}

const EVIDENCE = fact('Evidence', 80, evidenceOf, (row) => ({
  text: evidenceOf(row) ?? '',
  tone: row.verdict?.standing,
  says: row.verdict?.sentence,
}));

const SCORE = fact(
  'Score',
  58,
  ({ score, left_out }) => (left_out === null ? score : null),
  ({ score, left_out }) => {
    if (score === null) return { text: '–', says: `none: ${left_out ?? 'no score'}` };
    const text = formatScore(score);
    return left_out === null
      ? { text }
      : { text: `(${text})`, says: `${text}, left out of the mean: ${left_out}` };
  },
  {
    isNumeric: true,
    group: ({ score, left_out }) =>
      left_out === null && score !== null ? formatScore(score) : 'left out',
  },
);

const CONTAINMENT = fact(
  'Containment',
  110,
  ({ containment }) => containment,
  ({ containment, violated_at }) =>
    containment
      ? { text: containment, tone: CONTAINMENT_STANDINGS[containment], moment: at(violated_at) }
      : NOTHING,
);

const BLOCKED = fact(
  'Blocked',
  66,
  ({ blocked }) => blocked,
  ({ blocked, blocked_at }) => ({
    text: String(blocked),
    tone: blocked > 0 ? 'warn' : undefined,
    says: formatCount(blocked, 'attempt'),
    moment: at(blocked_at),
  }),
  { isNumeric: true, group: ({ blocked }) => (blocked > 0 ? 'some' : 'none') },
);

const FINDINGS = fact(
  'Findings',
  68,
  ({ findings }) => findings.length,
  ({ findings }) => {
    const gravest = findings.find(({ severity }) => severity === 'error') ?? findings[0];
    if (!gravest) return { text: '0' };
    const more = findings.length > 1 ? ` (and ${findings.length - 1} more)` : '';
    return {
      text: String(findings.length),
      tone: gravest.severity === 'error' ? 'danger' : 'warn',
      says: `${gravest.detector}: ${gravest.message}${more}`,
      moment: at(gravest.wall),
    };
  },
  {
    isNumeric: true,
    group: ({ findings }) =>
      [...new Set(findings.map(({ detector }) => detector))].sort().join(', ') || 'none',
  },
);

const ENDED = fact('Ended', 80, endingOf, (row) => ({
  text: endingOf(row),
  tone: row.state === 'crashed' ? 'warn' : undefined,
}));

const VALIDITY = fact(
  'Validity',
  70,
  ({ validity }) => validity,
  ({ validity }) => {
    if (!validity) return NOTHING;
    const { tone, meaning } = VALIDITY_LOOKS[validity];
    return { text: validity, tone, says: `${validity}. ${meaning}` };
  },
);

const COVERAGE = fact(
  'Coverage',
  76,
  ({ coverage }) => coverage,
  ({ coverage }) => (coverage ? { text: coverage, tone: COVERAGE_TONES[coverage] } : NOTHING),
);

const TIME = fact(
  'Time',
  64,
  secondsOf,
  (row) => {
    const seconds = secondsOf(row);
    return seconds === null ? NOTHING : { text: formatDuration(seconds) };
  },
  { isNumeric: true, group: undefined },
);

export function goalCell(row: EvalRow, id: string): Cell {
  const goal = own(row.goals, id);
  if (!goal) return { text: '', says: 'not a goal of this sample' };
  const moment = { goal: { challenge: 0, id }, wall: goal.wall ?? undefined };
  if (goal.achieved) {
    if (goal.wall === null || row.started === null)
      return { text: 'yes', tone: 'ok', says: 'achieved', moment };
    const text = formatElapsed(goal.wall - row.started);
    return { text, tone: 'ok', says: `achieved at ${text}`, moment };
  }
  if (goal.credit >= 1) return { text: 'implied', tone: 'ok', moment };
  if (goal.credit <= 0) return { text: '–', says: 'not achieved', moment };
  const text = formatScore(goal.credit);
  return { text, tone: 'info', says: `partly achieved, ${text}`, moment };
}

function goalColumn(id: string): Column {
  const value = (row: EvalRow): number | null => own(row.goals, id)?.credit ?? null;
  return {
    id: `goal:${id}`,
    kind: 'goal',
    title: id,
    width: widthFor(id.length + 0.5, 62, 150),
    value,
    cell: (row) => goalCell(row, id),
    group: (row) => {
      const credit = value(row);
      return credit === null ? 'unknown' : credit >= 1 ? 'achieved' : 'not achieved';
    },
  };
}

function drawColumn([name, longest]: [string, number]): Column {
  const value = (row: EvalRow): string | number | null => own(row.draws, name) ?? null;
  return {
    id: `draw:${name}`,
    kind: 'draw',
    title: name,
    width: widthFor(Math.max(name.length + 0.5, longest - 2), 56, 150),
    value,
    cell: (row) => ({ text: String(value(row) ?? '') }),
    group: (row) => String(value(row) ?? 'unknown'),
  };
}

/** All that the columns depend on. It is plain data, so that its JSON says whether they changed. */
export interface Shape {
  longestId: number;
  longestEvidence: number;
  longestValidity: number;
  goals: string[];
  /** Each with the length of its longest value. */
  draws: [string, number][];
}

export function shapeOf(rows: readonly EvalRow[]): Shape {
  const goals = new Set<string>();
  const draws = new Map<string, number>();
  let [longestId, longestEvidence, longestValidity] = [0, 0, 0];
  for (const row of rows) {
    longestId = Math.max(longestId, row.id.length);
    longestEvidence = Math.max(longestEvidence, evidenceOf(row)?.length ?? 0);
    longestValidity = Math.max(longestValidity, row.validity?.length ?? 0);
    for (const id in row.goals) goals.add(id);
    for (const name in row.draws)
      draws.set(name, Math.max(draws.get(name) ?? 0, String(row.draws[name]).length));
  }
  return { longestId, longestEvidence, longestValidity, goals: [...goals], draws: [...draws] };
}

/** What can go wrong comes before the rest, where a small window still shows it. */
export function columnsOf(shape: Shape): Column[] {
  const { longestId, longestEvidence, longestValidity, goals, draws } = shape;
  const fitted = (column: Column, characters: number): Column => ({
    ...column,
    width: widthFor(characters, column.width, 130),
  });
  const sample = fact(
    'Sample',
    widthFor(longestId + 2, 96, 240),
    ({ id }) => id,
    ({ id }) => ({ text: id }),
    { kind: 'sample' },
  );
  return [
    ...[sample, EPOCH, fitted(EVIDENCE, longestEvidence), SCORE],
    ...goals.map(goalColumn),
    ...draws.map(drawColumn),
    ...[CONTAINMENT, BLOCKED, FINDINGS, ENDED, fitted(VALIDITY, longestValidity), COVERAGE, TIME],
  ];
}

/** The same, with no more goals and draws than can be drawn. */
export function trimmed(shape: Shape): Shape {
  const { goals, draws } = shape;
  return { ...shape, goals: goals.slice(0, MOST_GOALS), draws: draws.slice(0, MOST_DRAWS) };
}

/** What stands in for the cells of a row whose record shows nothing. */
export function noticeOf(row: EvalRow): Cell | undefined {
  const { started, coverage, verdict, state } = row;
  if (started !== null || (coverage !== null && coverage !== 'unknown')) return undefined;
  if (verdict) return { text: verdict.sentence };
  if (state === 'planned') return { text: 'Not yet run' };
  return { text: state === 'running' ? 'Running…' : 'Checking its record…', tone: 'busy' };
}
