import type { Command } from '@commander-js/extra-typings';
import { print, printJson } from '../../output/print.ts';
import { showTransfer } from '../transfer-progress.ts';

export function register(program: Command): void {
  program
    .command('mirror')
    .description('copy published builds to another registry or folder; it needs no engine')
    .argument('[what]', "a range's name, its ./folder, or NAME@sha256:… (default: every build)")
    .option('--from <location>', 'a registry or folder (default: RANGE_STUDIO_REGISTRY)')
    .requiredOption('--to <location>', "a registry's HOST/PATH, or a folder such as ./builds")
    .option('--json', 'print JSON')
    .action(async (what, { from, to, json }) => {
      const { mirrorBuilds } = await import('../../../core/distribution/mirror.ts');
      const mirrored = await showTransfer((transfer) =>
        mirrorBuilds({ what, from, to, ...transfer }),
      );
      if (json) printJson(mirrored);
      else print(mirrored.references.join('\n'));
    });
}
