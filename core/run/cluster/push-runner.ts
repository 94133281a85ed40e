import { ensurePodImage, registryName } from '../../distribution/pod-image/pod-image.ts';
import type { Remote } from '../../format/machines.ts';
import { withEngineWork } from '../../runtime/docker/engine-work.ts';
import { DockerImageStore } from '../../runtime/docker/images/docker-image-store.ts';
import { changeRemotes } from '../../runtime/remote/remote-store.ts';
import type { Reporter } from '../../runtime/run-context.ts';
import { registryOf } from './cluster-runtime.ts';

export interface Runner {
  /** By digest. */
  image: string;
  architecture: string;
}

/** Makes the image that every pod's is built on, with the chosen engine, and pushes it if need be. */
export function ensureRunner(
  registry: string,
  watchers: Pick<Reporter, 'signal' | 'emit'>,
): Promise<Runner> {
  registryName(registry);
  return withEngineWork('runner', watchers, async (engine, reporter) => {
    const imageStore = new DockerImageStore(engine);
    const run = { ...reporter, runId: engine.runId, project: engine.runId };
    const { reference } = await ensurePodImage(imageStore, registry, run, []);
    return { image: reference, architecture: imageStore.architecture };
  });
}

/** Once that has worked, `to` is the cluster's registry. */
export async function pushRunner(
  remote: Remote,
  to: string | undefined,
  watchers: Pick<Reporter, 'signal' | 'emit'>,
): Promise<Runner> {
  const registry = to ?? registryOf(remote);
  const runner = await ensureRunner(registry, watchers);
  await changeRemotes(({ remotes }) => {
    const stored = remotes.find(({ name }) => name === remote.name);
    if (stored) stored.cluster = { ...stored.cluster, registry };
  });
  return runner;
}
