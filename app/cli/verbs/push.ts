import type { Command } from '@commander-js/extra-typings';
import { print, printJson } from '../../output/print.ts';
import { buildCacheOption, imageOption, recipeCacheOption, runtimeOption } from '../run-options.ts';
import { showTransfer } from '../transfer-progress.ts';

export function register(program: Command): void {
  program
    .command('push')
    .description("publish a range's build, so that others can run it without building")
    .argument('[path]', 'a range folder or definition file', '.')
    .requiredOption('--to <location>', "a registry's HOST/PATH, or a folder such as ./builds")
    .option('--respec', 'list this build in place of another of the same definition')
    .addOption(imageOption)
    .addOption(runtimeOption)
    .addOption(buildCacheOption)
    .addOption(recipeCacheOption)
    .option('--json', 'print JSON')
    .action(async (path, { to, respec, image: images, runtime, json }) => {
      const { pushBuild } = await import('../../../core/distribution/push.ts');
      const pushed = await showTransfer((transfer) =>
        pushBuild({ path, to, respec, images, runtime, ...transfer }),
      );
      if (json) printJson(pushed);
      else print(pushed.reference);
    });
}
