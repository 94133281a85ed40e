import type { Command } from '@commander-js/extra-typings';
import { print, printable } from '../../output/print.ts';
import { completionScripts } from '../completion/scripts.ts';
import { suggest } from '../completion/suggest.ts';

// Names come from other people's files, and bash puts a candidate on the command line as it is.
const PLAIN_WORD = /^[\w.:/@+-]+$/;

export function register(program: Command): void {
  const usage = Object.values(completionScripts).map((shell) => `  ${shell.usage}`);
  const completion = program
    .command('completion')
    .description('print the script that completes commands in a shell')
    .addHelpText('after', `\nTo turn it on:\n${usage.join('\n')}`);
  for (const [shell, { script }] of Object.entries(completionScripts)) {
    completion
      .command(shell)
      .description(`print the completion script for ${shell}`)
      .action(() => print(script.trimEnd()));
  }
  completion
    .command('suggest', { hidden: true })
    .argument('[words...]')
    .action(async (words) => {
      const { candidates, paths } = await suggest(program, words);
      const lines = candidates
        .filter(([value]) => PLAIN_WORD.test(value))
        .map(([value, description]) => `${value}\t${description.replace(/\s+/g, ' ')}`);
      print(printable([paths, ...lines].join('\n')));
    });
}
