import type { Command } from '@commander-js/extra-typings';
import { DEFAULT_BUDGET_MS } from '../../../core/channel/channel.ts';
import { rangeOracle } from '../../runs/oracle.ts';
import { progress } from '../output.ts';

export function register(program: Command): void {
  program
    .command('exec')
    .description('run a command in a guest, passing its output and exit status through')
    .argument('<project>', 'a name from `range-studio ps`')
    .argument('<guest>', "the guest's name")
    .argument('<argv...>', 'the command, after --')
    .option('--user <name>', 'who runs it (default: root)')
    .option('--cwd <folder>', "where (default: the user's home)")
    .option(
      '--budget-ms <number>',
      'kill it after this long, with exit status 124',
      Number,
      DEFAULT_BUDGET_MS,
    )
    .option('-i, --stdin', 'pass standard input on to it')
    .action(async (project, guest, argv, { stdin, ...options }) => {
      const oracle = await rangeOracle(project);
      const input = stdin ? process.stdin : undefined;
      const { rc, timedOut } = await oracle
        .stream(
          guest,
          argv,
          { ...options, input },
          (name, bytes) => new Promise((written) => process[name].write(bytes, () => written())),
        )
        .finally(() => input?.destroy());
      if (timedOut) progress(`range-studio: the budget of ${options.budgetMs} ms ran out`);
      process.exitCode = rc;
    });
}
