import type { Command } from '@commander-js/extra-typings';
import {
  describeEngine,
  stopIdlePrivateEngine,
} from '../../../core/runtime/docker/engine/status.ts';
import { print, printJson } from '../../output/print.ts';

export function register(program: Command): void {
  const engine = program
    .command('engine')
    .description('see which Docker engine is in use, or stop the private one');
  engine
    .command('status')
    .description('say which engine would be used, without starting one')
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      const status = await describeEngine();
      if (json) printJson(status);
      else
        print(
          status.failure ? `${status.failure.message}\n${status.failure.hint}` : status.summary,
        );
      if (status.failure) process.exitCode = 1;
    });
  engine
    .command('stop')
    .description('stop the private engine now, instead of after ten idle minutes')
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      const stopped = await stopIdlePrivateEngine();
      if (json) printJson({ stopped });
      else print(stopped ? 'The private engine has stopped.' : 'No private engine is running.');
    });
}
