/** Removes the builds of a test's RANGE_STUDIO_HOME, and their images. */
import { rmSync } from 'node:fs';
import { sep } from 'node:path';
import { collectGarbage, listBuiltImages } from '../../core/build/built-images.ts';
import { buildCache } from '../../core/build/manifest.ts';
import { findEngine } from '../../core/runtime/docker/engine/connect.ts';

const home = process.env.RANGE_STUDIO_HOME;
const engine = await findEngine();
if (engine && home && buildCache().startsWith(home + sep)) {
  rmSync(buildCache(), { recursive: true, force: true });
  for (const { range } of await listBuiltImages(engine)) await collectGarbage(engine, range);
}
