import type { Command } from '@commander-js/extra-typings';
import type { Failure } from '../../../core/base/errors.ts';
import { hasEnded } from '../../../core/format/run/state.ts';
import { runLeases } from '../../../core/runtime/find-run.ts';
import { listRuns, readRun } from '../../../core/runtime/run-store.ts';
import { print, printable, printJson, progress, table } from '../../output/print.ts';
import { sweepAtStart } from '../launcher.ts';

interface Row {
  project: string;
  /** Null once the run has ended. */
  owner_pid: number | null;
  status: string;
  range: string | null;
  started: number | null;
  evidence: string | null;
  stopped_guests: string[];
  /** Why a run on another machine cannot be followed just now. */
  interruption?: Failure;
  id: string;
}

async function liveRows(): Promise<Row[]> {
  return Promise.all(
    (await runLeases()).map(async ({ id, project, owner, abandoned }) => {
      const run = await readRun(id);
      const status = abandoned ? 'abandoned' : (run?.status ?? 'preparing');
      const { range = null, started = null, evidence = null, stopped_guests = [] } = run ?? {};
      const owner_pid = owner.pid;
      const interruption = run?.interruption;
      return {
        project,
        owner_pid,
        status,
        range,
        started,
        evidence,
        stopped_guests,
        interruption,
        id,
      };
    }),
  );
}

async function pastRows(live: Row[]): Promise<Row[]> {
  return (await listRuns())
    .filter((run) => hasEnded(run.status) && !live.some(({ id }) => id === run.id))
    .map(({ project, status, range, started, evidence, id }) => ({
      project,
      owner_pid: null,
      status,
      range,
      started,
      evidence,
      stopped_guests: [],
      id,
    }));
}

function cells({ project, status, owner_pid, started, stopped_guests: stopped }: Row): string[] {
  return [
    project,
    stopped.length > 0 ? `${status} (stopped: ${stopped.join(', ')})` : status,
    String(owner_pid ?? '-'),
    started ? new Date(started * 1000).toLocaleString() : '',
  ];
}

export function register(program: Command): void {
  program
    .command('ps')
    .description('list the ranges that are being built or are running')
    .option('-a, --all', 'also list past runs, newest first, with their records')
    .option('--json', 'print JSON')
    .action(async ({ all, json }) => {
      await sweepAtStart();
      const live = await liveRows();
      const rows = all ? [...live, ...(await pastRows(live))] : live;
      if (json) return printJson(rows);
      if (rows.length === 0)
        return print('Nothing is running. Start a range with `range-studio up PATH`.');
      const heading = ['PROJECT', 'STATUS', 'OWNER', 'STARTED', ...(all ? ['RECORD'] : [])];
      const line = (row: Row): string[] => [...cells(row), ...(all ? [row.evidence ?? '-'] : [])];
      print(table([heading, ...rows.map(line)]));
      for (const { project, interruption: why } of rows)
        if (why)
          progress(printable(`${project} is shown as last seen. ${why.message} ${why.hint}`));
    });
}
