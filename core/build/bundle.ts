import { existsSync } from 'node:fs';
import { chmod, mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { copyTree } from '../base/file-tree.ts';
import { listFolder, PRIVATE, readJson, replaceFile, unlessMissing } from '../base/files.ts';
import { sha256 } from '../base/sha256.ts';
import { findInRange, scoringFiles } from '../challenge/range-files.ts';
import type { BundleManifest } from '../format/build/bundle.ts';
import { serviceRuleset } from '../model/plan/egress.ts';
import { routerRuleset } from '../model/plan/firewall.ts';
import type { Plan, PlanGuest } from '../model/plan/types.ts';
import type { GuestContainers } from '../runtime/guest-containers.ts';
import { COMPANION, type LoadedRange, readDefinitionText } from '../storage/range/load.ts';
import { fileDigest } from './recipe-bundle.ts';

const MANIFEST = 'bundle.json';
const FILE_NAME = /^(firewall\/)?[a-z0-9][a-z0-9._-]*$/;

async function companionTexts(folder: string): Promise<Record<string, string>> {
  const names = (await listFolder(folder)).filter((name) => COMPANION.test(name));
  const texts = names.map(async (name) => [name, await readDefinitionText(join(folder, name))]);
  return Object.fromEntries(await Promise.all(texts));
}

async function scoringContents(folder: string): Promise<Record<string, Buffer>> {
  const contents: Record<string, Buffer> = {};
  for (const name of await scoringFiles(folder)) {
    const file = await findInRange(folder, name);
    if (file) contents[name] = await readFile(file);
  }
  return contents;
}

/** Writes a definition, its plan with every image pinned, and the rules that the plan comes to. */
export async function writeBundle(
  folder: string,
  { loaded, containers }: { loaded: LoadedRange; containers: GuestContainers },
  plan: Plan,
): Promise<string[]> {
  if ((await listFolder(folder)).length > 0) {
    throw new StudioError(
      'output-not-empty',
      `${folder} is not empty.`,
      'Name an empty folder, or a new one.',
    );
  }
  const rulesets = [
    ...plan.guests.map(({ name, acl }) => [name, routerRuleset(acl)] as const),
    ...plan.networks.map(
      (network) =>
        [network.name, network.service_address ? serviceRuleset(plan, network) : []] as const,
    ),
  ].filter(([, lines]) => lines.length > 0);
  const files: Record<string, string | Buffer> = {
    'range.yaml': loaded.text,
    ...(await companionTexts(loaded.folder)),
    ...(await scoringContents(loaded.folder)),
    'plan.json': `${JSON.stringify(plan, null, 2)}\n`,
    ...Object.fromEntries(
      rulesets.map(([name, lines]) => [`firewall/${name}.nft`, `${lines.join('\n')}\n`]),
    ),
  };
  // It holds the answers and the passwords. Its files keep their modes, which guests see.
  await mkdir(folder, { recursive: true });
  await chmod(folder, PRIVATE.folder).catch(() => {});
  const manifest: BundleManifest = { format_version: 1, files: {} };
  for (const [name, text] of Object.entries(files)) {
    await replaceFile(join(folder, name), text);
    manifest.files[name] = sha256(text);
  }
  // These need no place in the manifest: each guest's `container_digest` in the plan covers them.
  const mounted = new Map([...containers.values()].flatMap(({ sources }) => [...sources]));
  for (const [source, tree] of mounted) await copyTree(tree, join(folder, source));
  await replaceFile(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
  return [...Object.keys(files), ...mounted.keys(), MANIFEST];
}

function invalid(folder: string, problem: string): StudioError {
  return new StudioError(
    'bundle-invalid',
    `The bundle ${folder} ${problem}.`,
    'Render it again from its definition.',
  );
}

export type BundledGuest = Pick<PlanGuest, 'image' | 'kind' | 'container_digest'>;

/** The images that a bundle pins, by guest, once its files check out. Undefined for no bundle. */
export async function openBundle(folder: string): Promise<Map<string, BundledGuest> | undefined> {
  if (!existsSync(join(folder, MANIFEST)) || !existsSync(join(folder, 'plan.json')))
    return undefined;
  const manifest = (await readJson(join(folder, MANIFEST))) as Partial<BundleManifest> | undefined;
  if (
    manifest?.format_version !== 1 ||
    !manifest.files?.['plan.json'] ||
    !manifest.files['range.yaml']
  ) {
    throw invalid(folder, `has a ${MANIFEST} that is damaged or of an unknown version`);
  }
  const scoring = await scoringFiles(folder);
  for (const [name, digest] of Object.entries(manifest.files)) {
    const isKnown = FILE_NAME.test(name) || scoring.includes(name);
    const found = isKnown && (await unlessMissing(fileDigest(join(folder, name))));
    if (found !== digest)
      throw invalid(folder, `was changed: ${name} ${found ? 'has another digest' : 'is missing'}`);
  }
  const companions = (await listFolder(folder)).filter((name) => COMPANION.test(name));
  const added = [...companions, ...scoring].find((name) => !manifest.files?.[name]);
  if (added) throw invalid(folder, `was changed: ${added} was added`);
  const plan = JSON.parse(await readFile(join(folder, 'plan.json'), 'utf8')) as Plan;
  return new Map(
    plan.guests.map(({ name, image, kind, container_digest }) => [
      name,
      { image, kind: kind === 'vm' ? kind : 'container', container_digest },
    ]),
  );
}

export function requireSameContainers(
  folder: string,
  bundled: Map<string, BundledGuest>,
  containers: GuestContainers,
): void {
  for (const [name, { digest }] of containers) {
    if (bundled.get(name)?.container_digest !== digest)
      throw invalid(folder, `was changed: the files that "${name}" mounts are not the same`);
  }
}
