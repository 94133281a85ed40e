import { type Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { SIZE_LIMITS } from '../../../core/model/path/compose-path.ts';
import { sizeFrom } from '../../../core/model/path/generate.ts';
import { generateInto } from '../../../core/storage/workspace/generate-range.ts';
import { print, printable, printJson, progress, table } from '../../output/print.ts';
import { asShellWord } from '../shell-word.ts';

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 0 to ${Number.MAX_SAFE_INTEGER}.`);
}

export function register(program: Command): void {
  program
    .command('generate')
    .description('compose a new range with an attack path, its goals and its checks')
    .argument('<folder>', 'where to put it; no file is overwritten')
    .requiredOption('--seed <number>', 'the same seed and size give the same files', wholeNumber)
    .option('--segments <number>', `1 to ${SIZE_LIMITS.segments} (default: 2)`, wholeNumber)
    .option(
      '--steps <number>',
      `from the number of segments to ${SIZE_LIMITS.steps} (default: 4)`,
      wholeNumber,
    )
    .option('--json', 'print JSON')
    .action(async (path, { seed, json, ...size }) => {
      const range = await generateInto(path, seed, sizeFrom(size));
      if (json) return printJson(range);
      print(printable(`✓ ${range.name} in ${range.folder}`));
      print(
        table(
          range.steps.map(({ step, from, to }, index) => [
            `  ${index + 1}.`,
            step,
            from === to ? `on ${to}` : `${from} → ${to}`,
          ]),
        ),
      );
      const word = asShellWord(range.folder);
      const next = [
        [`  range-studio build ${word}`, 'build and prove it'],
        [`  range-studio open ${word}`, 'see its path'],
      ];
      progress(printable(`Next:\n${table(next)}`));
    });
}
