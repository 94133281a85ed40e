import { mkdtemp, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { listFolder, makeFolder } from '../../base/files.ts';
import { formatBytes } from '../../base/quantities.ts';
import { quote } from '../../base/shell-text.ts';
import { stateFolder } from '../../base/state-paths.ts';
import { buildCache, manifestPath, readManifest } from '../../build/manifest.ts';
import { readRecipe } from '../../build/recipe-bundle.ts';
import { recipeCache } from '../../build/recipe-library.ts';
import { type Check, check } from '../../runtime/check.ts';
import { recordsBase } from '../../runtime/recording/record-store.ts';
import { isS3, parseS3 } from '../../storage/s3/address.ts';

const LOW_SPACE_BYTES = 2 ** 30;

async function folderCheck(group: Check['group'], name: string, folder: string): Promise<Check> {
  try {
    await makeFolder(folder);
    await rm(await mkdtemp(join(folder, '.tmp-')), { recursive: true });
  } catch (error) {
    const fix = `sudo install -d -o "$(id -un)" ${quote(folder)}`;
    return check(group, name).fail(`Not writable: ${messageOf(error)}`, { fix });
  }
  const { bavail, bsize } = await statfs(folder);
  const detail = `${folder}, ${formatBytes(bavail * bsize)} free`;
  if (bavail * bsize >= LOW_SPACE_BYTES) return check(group, name).ok(detail);
  return check(group, name).warn(detail, {
    advice:
      'Free some space, as with `range-studio records remove` or `eval remove`, or set RANGE_STUDIO_HOME to a larger disk.',
  });
}

async function manifestChecks(): Promise<Check[]> {
  const damaged: Check[] = [];
  let sound = 0;
  for (const range of await listFolder(buildCache())) {
    const path = manifestPath(range);
    if (!(await listFolder(join(buildCache(), range))).includes('manifest.json')) continue;
    if (await readManifest(path)) sound += 1;
    else
      damaged.push(
        check('caches', `build of ${range}`).warn(
          'Its manifest is damaged or of an unknown version, so it needs building again.',
          { fix: `rm ${quote(path)}` },
        ),
      );
  }
  return [check('caches', 'manifests').ok(`${sound} readable`), ...damaged];
}

async function cachedRecipeChecks(): Promise<Check[]> {
  const names = await listFolder(recipeCache());
  const read = await Promise.allSettled(names.map((name) => readRecipe(join(recipeCache(), name))));
  return read.flatMap((result, index): Check[] => {
    if (result.status === 'fulfilled') return [];
    const advice = `Mend or remove ${join(recipeCache(), names[index] ?? '')}.`;
    return [check('caches', `recipe ${names[index]}`).warn(messageOf(result.reason), { advice })];
  });
}

async function evidenceChecks(base: string): Promise<Check[]> {
  if (!isS3(base)) {
    const custody = check('evidence', 'custody').warn(
      'Records are stored on this machine, whose kernel container guests share.',
      { advice: 'For untrusted players, set RANGE_STUDIO_EVIDENCE_SINK to an s3:// prefix.' },
    );
    return [await folderCheck('evidence', 'records', base), custody];
  }
  const outcome = check('evidence', 'records');
  try {
    const { bucket } = parseS3(base);
    const detail = `Sent to the bucket ${bucket} as they are made. Nothing was put there to test it.`;
    return [outcome.ok(detail)];
  } catch (error) {
    const advice = 'Write RANGE_STUDIO_EVIDENCE_SINK as s3://BUCKET/PREFIX.';
    return [outcome.fail(messageOf(error), { advice })];
  }
}

export async function storageChecks(): Promise<Check[]> {
  return [
    await folderCheck('caches', 'state', stateFolder()),
    await folderCheck('caches', 'builds', buildCache()),
    ...(await manifestChecks().catch(() => [])),
    ...(await cachedRecipeChecks().catch(() => [])),
    ...(await evidenceChecks(recordsBase())),
  ];
}
