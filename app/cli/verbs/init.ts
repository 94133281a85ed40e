import type { Command } from '@commander-js/extra-typings';
import { initRange, startingPoints } from '../../../core/storage/workspace/init-range.ts';
import { print, printable, printJson, progress, table } from '../../output/print.ts';
import { asShellWord } from '../shell-word.ts';

async function listStartingPoints(json: boolean): Promise<void> {
  const points = (await startingPoints()).map(({ id, kind, summary }) => ({ id, kind, summary }));
  if (json) return printJson(points);
  print(table(points.map(({ id, kind, summary }) => [id, kind, summary])));
}

export function register(program: Command): void {
  program
    .command('init')
    .description('start a range from a template or an example')
    .argument('[folder]', 'where to put it; no file is overwritten', '.')
    .option('-t, --template <template>', 'the template or example to start from', 'starter')
    .option('--name <name>', "the range's name; omitted, the folder's")
    .option('--list', 'list the templates and examples')
    .option('--json', 'print JSON')
    .action(async (path, { template, name, list, json = false }) => {
      if (list) return listStartingPoints(json);
      const range = await initRange(path, { template, name });
      if (json) return printJson(range);
      print(printable(`✓ ${range.name} in ${range.folder}: ${range.files.join(', ')}`));
      const word = asShellWord(range.folder);
      const next = [
        [`  range-studio open ${word}`, 'draw it'],
        [`  range-studio build ${word}`, 'build it'],
        [`  range-studio up ${word}`, 'run it'],
      ];
      progress(printable(`Next:\n${table(next)}`));
    });
}
