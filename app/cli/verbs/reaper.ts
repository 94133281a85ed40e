import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from '@commander-js/extra-typings';
import { toFailure } from '../../../core/base/errors.ts';
import { awaitWindDowns, type Sweep, sweepEverywhere } from '../../../core/runtime/reaper.ts';
import { print, printJson, progress } from '../../output/print.ts';
import { resumeAtStart } from '../launcher.ts';
import { seconds } from '../run-options.ts';

async function sweepOnce(): Promise<Sweep> {
  await resumeAtStart();
  await awaitWindDowns();
  return sweepEverywhere();
}

function report({ reaped, failed }: Sweep): void {
  for (const { project, binding } of reaped) {
    print(`Removed ${project}${binding ? `, and sealed ${binding.location}` : ''}.`);
  }
  for (const { project, failure } of failed) {
    progress(`error [${failure.code}]: ${project}: ${failure.message}\nhint: ${failure.hint}`);
  }
}

export function register(program: Command): void {
  program
    .command('reaper')
    .description('remove ranges whose owner died or whose lease expired, and seal their records')
    .option('--interval <seconds>', 'keep sweeping, this often', seconds)
    .option('--json', 'print JSON, a line for each sweep with --interval')
    .action(async ({ interval, json }) => {
      while (interval) {
        const result = await sweepOnce().catch((error: unknown) => ({
          reaped: [],
          failed: [{ project: 'engine', failure: toFailure(error) }],
        }));
        if (json) print(JSON.stringify(result));
        else report(result);
        await delay(interval * 1000);
      }
      const result = await sweepOnce();
      if (json) printJson(result);
      else if (result.reaped.length + result.failed.length > 0) report(result);
      else print('Nothing to remove.');
      if (result.failed.length > 0) process.exitCode = 1;
    });
}
