import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { replaceFile, unlessMissing } from '../base/files.ts';
import { sha256 } from '../base/sha256.ts';
import { profileFolder } from '../base/state-paths.ts';
import { profileOf } from '../format/engagement.ts';
import { toYaml } from '../model/definition/range-spec.ts';
import type { Engagement } from './store.ts';

/** The name of the one guest in a clone's run. */
export const GUEST = 'clone';

/** A clone is a run of this range: one guest, alone on an isolated segment, with no way out. */
export async function writeProfileRange(
  { id, scope, recipeFolders }: Engagement,
  name: string,
): Promise<string> {
  const { image, resources, recipes, build_egress, description = name } = profileOf(scope, name);
  const folder = profileFolder(id, name);
  const definition = toYaml({
    // Builds are kept by range name, and two engagements may mean different things by one profile's.
    range: { name: `${name.slice(0, 36)}-${sha256(`${id}\0${name}`).slice(0, 8)}`, description },
    networks: [{ name: 'alone', cidr: '10.254.0.0/29', mode: 'isolated' }],
    hosts: [
      {
        name: GUEST,
        hostname: name,
        os: { type: 'linux' },
        image,
        resources,
        interfaces: [{ network: 'alone' }],
        provisioning: recipes,
      },
    ],
    attacker: { host: GUEST, entry: 'operator' },
  });
  await replaceFile(join(folder, 'range.yaml'), definition);
  await replaceFile(
    join(folder, 'range.studio.yaml'),
    `version: 1\nbuild: { egress: ${build_egress} }\n`,
  );
  await rm(join(folder, 'recipes'), { recursive: true, force: true });
  await unlessMissing(
    cp(String(recipeFolders[name]), join(folder, 'recipes'), { recursive: true }),
  );
  return folder;
}
