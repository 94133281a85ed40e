import { existsSync } from 'node:fs';
import type { Command } from '@commander-js/extra-typings';
import { engagementPath } from '../../../core/base/state-paths.ts';
import { DEFAULT_BUDGET_MS } from '../../../core/runtime/channel/channel.ts';
import { progress } from '../../output/print.ts';
import { rangeOracle } from '../../runs/oracle.ts';
import { resumeAtStart } from '../launcher.ts';

export function register(program: Command): void {
  program
    .command('exec')
    .description('run a command in a guest, passing its output and exit status through')
    .argument(
      '<project>',
      "a name from `range-studio ps`, the range's name or folder, or an engagement",
    )
    .argument('<guest>', "the guest's name, or the clone's")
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
    .option('--wait [seconds]', 'if it needs approval, wait for that (600 s if not given)')
    .action(async (project, guest, argv, { stdin, wait, ...options }) => {
      // Looked for first, so that an ordinary exec does not load the engagement code.
      if (existsSync(engagementPath(project.replace(/__.*/, '')))) {
        const { execIfEngagement } = await import('../clone-exec.ts');
        if (await execIfEngagement(project, guest, argv, { stdin, wait, ...options })) return;
      }
      await resumeAtStart();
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
