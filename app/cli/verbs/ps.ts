import type { Command } from '@commander-js/extra-typings';
import { readRun } from '../../../core/runtime/run-store.ts';
import { runLeases } from '../../runs/find-run.ts';
import { print, printJson, table } from '../output.ts';
import { sweepAtStart } from '../start-job.ts';

export function register(program: Command): void {
  program
    .command('ps')
    .description('list the ranges that are being built or are running')
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      await sweepAtStart();
      const rows = await Promise.all(
        (await runLeases()).map(async ({ id, project, owner, abandoned }) => {
          const {
            status = 'preparing',
            range = null,
            started = null,
            evidence = null,
            stopped_guests = [],
          } = (await readRun(id)) ?? {};
          return {
            project,
            owner_pid: owner.pid,
            status: abandoned ? 'abandoned' : status,
            range,
            started,
            evidence,
            stopped_guests,
            id,
          };
        }),
      );
      if (json) return printJson(rows);
      if (rows.length === 0)
        return print('Nothing is running. Start a range with `range-studio up PATH`.');
      const cells = rows.map(({ project, status, owner_pid, started, stopped_guests: stopped }) => [
        ...[
          project,
          stopped.length > 0 ? `${status} (stopped: ${stopped.join(', ')})` : status,
          String(owner_pid),
        ],
        started ? new Date(started * 1000).toLocaleString() : '',
      ]);
      print(table([['PROJECT', 'STATUS', 'OWNER', 'STARTED'], ...cells]));
    });
}
