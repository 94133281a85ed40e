import type { Command } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import { writeBundle } from '../../../core/build/bundle.ts';
import { holdImages } from '../../../core/build/bundled-images.ts';
import { prepare } from '../../../core/build/prepare.ts';
import { pinnedDigests, planWithDigests } from '../../../core/build/run-images.ts';
import { connectRuntime } from '../../../core/runtime/connect-runtime.ts';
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
      const prepared = await prepare({ path, images: image, cidBase });
      // Refuses an unbuilt range before an engine is started for it.
      await pinnedDigests(prepared, undefined);
      const plan = await planWithDigests(prepared, (await connectRuntime()).imageStore);
      const missing = plan.guests.find((guest) => guest.image.digest === null);
      if (missing) {
        const message = `The engine has no image "${missing.image.name}", which "${missing.name}" boots.`;
        throw new StudioError(
          'image-not-in-cache',
          message,
          `Run \`range-studio images pull ${missing.image.name}\`, or pass --image.`,
        );
      }
      const files = await writeBundle(output, prepared, plan);
      await holdImages(output, plan);
      if (json) printJson({ bundle: output, files });
      else print(`Wrote ${files.length} files. Boot them with: range-studio up ${output}`);
    });
}
