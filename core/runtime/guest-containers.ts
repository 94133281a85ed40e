/**
 * Joins each entry of `containers` in range.studio.yaml to the files that it names.
 * Nothing of the user's machine is ever mounted: folders are copied into volumes that last
 * for one run, and files into the guest itself.
 */

import { createHash } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type FailureDetails, StudioError } from '../base/errors.ts';
import { type FileTree, listTree, treeDigest } from '../base/file-tree.ts';
import { isInside, unlessMissing } from '../base/files.ts';
import { setting } from '../base/settings.ts';
import { spacedJson } from '../format/record/canonical-json.ts';
import type { ContainerSettings } from '../model/definition/container-schema.ts';
import type { Loc } from '../model/definition/diagnostics.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import type { DockerfileBuild } from './images/dockerfile.ts';
import { type Dockerfile, readDockerfile } from './images/dockerfile.ts';

export interface GuestContainer {
  settings: ContainerSettings;
  /** By each mount's `source`. Guests that name one folder hold the same object. */
  sources: Map<string, FileTree>;
  /** The targets of the folders and volumes that another guest mounts too. */
  sharedFolders: string[];
  dockerfile: Dockerfile | undefined;
  /** Covers the settings and what they copy in. The image's digest covers the Dockerfile. */
  digest: string;
  /** Where range.studio.yaml says this of the guest. */
  where(...loc: Loc): FailureDetails;
}

/** By guest. */
export type GuestContainers = Map<string, GuestContainer>;

async function locate(folder: string, path: string, details: FailureDetails): Promise<string> {
  const real = await unlessMissing(realpath(join(folder, path)));
  const at = `${details.file}:${details.line}: "${path}", which "${details.guest}" needs,`;
  if (real && !isInside(await realpath(folder), real)) {
    const hint = `Put a copy inside ${folder}.`;
    const message = `${at} leads out of the range's folder.`;
    throw new StudioError('path-outside-range', message, hint, { details });
  }
  const stats = real && (await stat(real));
  if (real && stats && (stats.isFile() || stats.isDirectory())) return real;
  const hint = `Put it in ${folder}, or correct the path.`;
  throw new StudioError('container-file-missing', `${at} does not exist.`, hint, { details });
}

/** Each distinct key is worked out once: replicas name the same files. */
function remembering<Value>(): (key: string, make: () => Promise<Value>) => Promise<Value> {
  const known = new Map<string, Promise<Value>>();
  return (key, make) => known.get(key) ?? (known.set(key, make()).get(key) as Promise<Value>);
}

function markShared(containers: GuestContainers): void {
  const uses = [...containers.values()].flatMap((container) =>
    (container.settings.mounts ?? []).flatMap(({ target, source, volume }) => {
      const shared = source === undefined ? volume : container.sources.get(source);
      return shared ? { container, target, shared } : [];
    }),
  );
  const users = new Map<unknown, Set<GuestContainer>>();
  for (const { container, shared } of uses)
    users.set(shared, (users.get(shared) ?? new Set()).add(container));
  for (const { container, target, shared } of uses)
    if (users.get(shared)?.size !== 1) container.sharedFolders.push(target);
}

/** A bundle has its images already, so its Dockerfiles are not read. */
export async function resolveContainers(
  loaded: LoadedRange,
  { isBundle = false } = {},
): Promise<GuestContainers> {
  const { folder } = loaded;
  const [trees, digests] = [remembering<FileTree>(), remembering<string>()];
  const dockerfiles = remembering<Dockerfile>();
  const containers: GuestContainers = new Map();
  for (const [guest, settings] of Object.entries(loaded.studio.containers ?? {})) {
    const where = (...loc: Loc): FailureDetails => ({
      guest,
      ...loaded.inStudioFile(['containers', guest, ...loc]),
    });
    const sources = new Map<string, FileTree>();
    const hash = createHash('sha256').update(spacedJson(JSON.parse(JSON.stringify(settings))));
    for (const [index, { source }] of (settings.mounts ?? []).entries()) {
      if (source === undefined) continue;
      const real = await locate(folder, source, where('mounts', index));
      const tree = await trees(real, () => listTree(real));
      sources.set(source, tree);
      hash.update(await digests(real, () => treeDigest(tree)));
    }
    const build = isBundle ? undefined : settings.build;
    const dockerfile =
      build &&
      (await dockerfiles(JSON.stringify(build), async () => {
        const file = build.dockerfile ?? posix.join(build.context, 'Dockerfile');
        return readDockerfile({
          ...build,
          range: loaded.range.range.name,
          guest,
          context: await locate(folder, build.context, where('build', 'context')),
          file: await locate(folder, file, where('build', 'dockerfile')),
        });
      }));
    containers.set(guest, {
      settings,
      sources,
      sharedFolders: [],
      dockerfile,
      digest: hash.digest('hex'),
      where,
    });
  }
  markShared(containers);
  return containers;
}

/** By tag. Their steps have the way out that recipes have. */
export function dockerfileBuilds(
  { loaded, containers }: { loaded: LoadedRange; containers: GuestContainers },
  uplinkNetwork = setting('UPLINK_NETWORK'),
): Map<string, DockerfileBuild> {
  const network = loaded.studio.build?.egress === false ? 'none' : uplinkNetwork;
  const dockerfiles = [...containers.values()].flatMap(({ dockerfile }) => dockerfile ?? []);
  return new Map(dockerfiles.map((dockerfile) => [dockerfile.tag, { dockerfile, network }]));
}
