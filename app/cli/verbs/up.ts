import type { Command } from '@commander-js/extra-typings';
import { print, printJson, progress } from '../../output/print.ts';
import { cliLauncher, sweepAtStart } from '../launcher.ts';
import {
  bootRequest,
  challengeOption,
  feedbackOption,
  timeLimitOption,
  withBootOptions,
} from '../run-options.ts';

export function register(program: Command): void {
  const command = program
    .command('up')
    .description('boot a range and record it; returns once every guest is ready')
    .argument('[path]', 'a range folder, a definition file or a rendered bundle', '.')
    .option('--from-spec <path>', 'the same as giving the path')
    .option('--project <name>', 'a name for this run, needed for a second copy of one range')
    .option('--keep', 'hold the range up if a guest fails to boot')
    .option('--seed <text>', 'repeat the draws of an earlier run')
    .addOption(challengeOption)
    .addOption(timeLimitOption)
    .addOption(feedbackOption);
  withBootOptions(command).action(async (path, options) => {
    const { seed, challenge, feedback } = options;
    await sweepAtStart();
    const { run } = await cliLauncher.start({
      mode: 'run',
      path: options.fromSpec ?? path,
      project: options.project,
      seed,
      challenge,
      feedback,
      timeLimitSeconds: options.timeLimit,
      ...bootRequest(options),
      keepFailed: options.keep,
    });
    const { project, evidence, owner_pid, id } = run;
    if (options.json) return printJson({ project, evidence, owner_pid, id });
    progress(`\nRecording to ${evidence}`);
    if (!challenge) progress(`Open a shell:   range-studio shell ${project}`);
    progress(`${challenge ? 'Score' : 'Stop'} and seal:  range-studio down ${project}\n`);
    print(project);
  });
}
