import type { Command } from '@commander-js/extra-typings';
import { restartGuest } from '../../../core/engagement/clones/as-run.ts';
import { print, printJson } from '../../output/print.ts';
import { cliLauncher } from '../launcher.ts';

export function register(program: Command): void {
  program
    .command('restart')
    .description('reboot one guest, keeping its files, while the others stay up')
    .argument('<project>', "a name from `range-studio ps`, or the range's name or folder")
    .argument('<guest>', "the guest's name")
    .option('--json', 'print JSON')
    .action(async (project, guest, { json }) => {
      await restartGuest(cliLauncher, project, guest);
      if (json) printJson({ project, guest, state: 'ready' });
      else print(`${guest} is ready again.`);
    });
}
