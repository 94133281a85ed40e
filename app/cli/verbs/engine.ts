import type { Command } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import { findEngine } from '../../../core/runtime/docker/engine/connect.ts';
import { stopPrivateEngine } from '../../../core/runtime/docker/engine/private-engine.ts';
import { describeEngine } from '../../../core/runtime/docker/engine/status.ts';
import { print, printJson } from '../output.ts';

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
      const found = await findEngine();
      if (found?.isPrivate && (await found.docker.listContainers()).length > 0) {
        throw new StudioError(
          'engine-busy',
          'The private engine is running containers.',
          'Run `range-studio down --all` first.',
        );
      }
      const stopped = await stopPrivateEngine();
      if (json) printJson({ stopped });
      else print(stopped ? 'The private engine has stopped.' : 'No private engine is running.');
    });
}
