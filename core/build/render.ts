import { StudioError } from '../base/errors.ts';
import { connectRuntime } from '../runtime/connect-runtime.ts';
import { writeBundle } from './bundle.ts';
import { holdImages } from './bundled-images.ts';
import { type PrepareOptions, prepare } from './prepare.ts';
import { pinnedDigests, planWithDigests } from './run-images.ts';

/** Writes a bundle that pins every image by its digest, and keeps those images. Gives its files. */
export async function renderBundle(folder: string, options: PrepareOptions): Promise<string[]> {
  const prepared = await prepare(options);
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
  const files = await writeBundle(folder, prepared, plan);
  await holdImages(folder, plan);
  return files;
}
