import type { Command } from '@commander-js/extra-typings';
import { print, printable, printJson, progress } from '../../output/print.ts';
import { buildCacheOption, imageOption, runtimeOption } from '../run-options.ts';
import { showTransfer } from '../transfer-progress.ts';

export function register(program: Command): void {
  program
    .command('pull')
    .description('fetch the published build of a range, in place of building it')
    .argument('[path]', 'a range folder or definition file, or NAME@sha256:…', '.')
    .option('--from <location>', 'a registry or folder (default: RANGE_STUDIO_REGISTRY)')
    .option('--pin', 'write its reference to range.pin, so that later pulls fetch exactly it')
    .option('--recipe-cache <folder>', 'also copy its recipes there, for building it again')
    .addOption(imageOption)
    .addOption(runtimeOption)
    .addOption(buildCacheOption)
    .option('--json', 'print JSON')
    .action(async (source, { from, pin, recipeCache, image: images, runtime, json }) => {
      const { pullBuild } = await import('../../../core/distribution/pull.ts');
      const pulled = await showTransfer((transfer) =>
        pullBuild({ source, from, pin, recipeCache, images, runtime, ...transfer }),
      );
      for (const warning of pulled.warnings) progress(printable(`warning: ${warning}`));
      if (json) printJson(pulled);
      else print(pulled.reference);
    });
}
