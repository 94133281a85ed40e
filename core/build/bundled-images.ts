/** A bundle holds no images, so those that it pins are kept for as long as it is where it was written. */
import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import { listFolder, readJson, replaceJson } from '../base/files.ts';
import type { Plan } from '../model/plan/types.ts';
import { buildCache } from './manifest.ts';

const notesFolder = (): string => join(buildCache(), '.bundles');

export function noteBundle(path: string): Promise<void> {
  const folder = resolve(path);
  const name = createHash('sha256').update(folder).digest('hex').slice(0, 16);
  return replaceJson(join(notesFolder(), `${name}.json`), { format_version: 1, folder });
}

export async function bundledImages(): Promise<Set<string | null>> {
  const pinned = (await listFolder(notesFolder())).map(async (name) => {
    const { folder } = ((await readJson(join(notesFolder(), name))) ?? {}) as { folder?: string };
    const plan =
      folder && ((await readJson(join(folder, 'plan.json'))) as Partial<Plan> | undefined);
    return plan && Array.isArray(plan.guests)
      ? plan.guests.flatMap(({ image }) => image?.digest ?? [])
      : [];
  });
  return new Set((await Promise.all(pinned)).flat());
}
