import type { Command } from '@commander-js/extra-typings';
import { renderBundle } from '../../../core/build/render.ts';
import { print, printJson } from '../../output/print.ts';
import {
  buildCacheOption,
  cidBaseOption,
  cpuModelOption,
  imageOption,
  recipeCacheOption,
} from '../run-options.ts';

export function register(program: Command): void {
  program
    .command('render')
    .description(
      'write a bundle that `up` boots: the plan, its firewall rules and every image by digest',
    )
    .argument('[path]', 'a range folder or definition file', '.')
    .requiredOption('-o, --output <folder>', 'an empty or new folder')
    .option('--evidence-capture', 'accepted and not needed: every run is captured')
    .addOption(imageOption)
    .addOption(cidBaseOption)
    .addOption(cpuModelOption)
    .addOption(buildCacheOption)
    .addOption(recipeCacheOption)
    .option('--json', 'print JSON')
    .action(async (path, { output, image, cidBase, json }) => {
      const files = await renderBundle(output, { path, images: image, cidBase });
      if (json) printJson({ bundle: output, files });
      else print(`Wrote ${files.length} files. Boot them with: range-studio up ${output}`);
    });
}
