/** How far an eval's samples got. Only those that count for the mean count here. */
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { groupsOf } from './grid/arrange.ts';

interface Stage {
  goal: string;
  host: string | null;
  reached: number;
  /** How many got no later goal than this. */
  furthest: number;
  /** The median time from the start, of those that have one. */
  seconds: number | null;
}

/** Of the samples that share their goals, which are those of one challenge. */
export interface Funnel {
  samples: string[];
  rows: EvalRow[];
  stages: Stage[];
  /** How many reached no goal. */
  nowhere: number;
  /** How many reached some goal on each host. */
  hosts: Map<string, number>;
}

function median(values: number[]): number | null {
  const ordered = values.toSorted((a, b) => a - b);
  const [low, high] = [ordered[(ordered.length - 1) >> 1], ordered[ordered.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

function funnelOf(rows: EvalRow[]): Funnel {
  const goals = Object.entries(rows[0]?.goals ?? {});
  const hasReached = (row: EvalRow, goal: string): boolean => (row.goals[goal]?.credit ?? 0) >= 1;
  const lasts = rows.map((row) => goals.findLastIndex(([goal]) => hasReached(row, goal)));
  const stages = goals.map(([goal, { host }], place): Stage => {
    const reached = rows.filter((row) => hasReached(row, goal));
    const times = reached.flatMap(({ goals, started }) => {
      const wall = goals[goal]?.wall ?? null;
      return wall === null || started === null ? [] : wall - started;
    });
    const furthest = lasts.filter((last) => last === place).length;
    return { goal, host, reached: reached.length, furthest, seconds: median(times) };
  });
  const hosts = [...groupsOf(stages, ({ host }) => host ?? '')]
    .filter(([host]) => host !== '')
    .map(([host, own]): [string, number] => [
      host,
      rows.filter((row) => own.some(({ goal }) => hasReached(row, goal))).length,
    ]);
  return {
    samples: [...new Set(rows.map(({ id }) => id))],
    rows,
    stages,
    nowhere: lasts.filter((last) => last < 0).length,
    hosts: new Map(hosts),
  };
}

export function funnelsOf(rows: readonly EvalRow[]): Funnel[] {
  const goalsOf = ({ goals }: EvalRow): string =>
    JSON.stringify(Object.entries(goals).map(([id, { host }]) => [id, host]));
  const byGoals = groupsOf(
    rows.filter(({ left_out }) => left_out === null),
    goalsOf,
  );
  byGoals.delete('[]');
  return [...byGoals.values()].map(funnelOf);
}
