/** Removes the builds of a test's RANGE_STUDIO_HOME, and their images. */
import { rmSync } from 'node:fs';
import { sep } from 'node:path';
import { collectGarbage, listBuiltImages } from '../../core/build/built-images.ts';
import { buildCache } from '../../core/build/manifest.ts';
import { findRuntime } from '../../core/runtime/connect-runtime.ts';

const home = process.env.RANGE_STUDIO_HOME;
const imageStore = (await findRuntime())?.imageStore;
if (imageStore && home && buildCache().startsWith(home + sep)) {
  rmSync(buildCache(), { recursive: true, force: true });
  for (const { range } of await listBuiltImages(imageStore))
    await collectGarbage(imageStore, range);
}
