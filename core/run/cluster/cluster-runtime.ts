/** With a cluster chosen, an engine still builds and proves a range, and each run of it is a pod. */
import { StudioError, toFailure } from '../../base/errors.ts';
import { ensurePodImage } from '../../distribution/pod-image/pod-image.ts';
import type { Remote } from '../../format/machines.ts';
import { letsAnythingOut } from '../../model/plan/egress.ts';
import { Cluster, pendingSeconds } from '../../runtime/cluster/cluster.ts';
import type { PodOrder } from '../../runtime/cluster/job-spec.ts';
import { declaredMemoryMb } from '../../runtime/docker/admission.ts';
import type { DockerRuntime } from '../../runtime/docker/docker-runtime.ts';
import type { RunContext } from '../../runtime/run-context.ts';
import type { LossWatch, OwnerNeeds, RangeRuntime } from '../../runtime/runtime.ts';
import { patience } from '../far/far-owner.ts';

/** For a run with no time limit. */
const LONGEST_RUN_S = 7 * 24 * 3600;
/** After these there is seldom a Job, and a refusal to delete one must not hold the lease. */
const NOT_SUBMITTED = /^(cluster-denied|cluster-refused|kubeconfig-invalid)$/;

export function registryOf({ name, cluster }: Remote): string {
  if (cluster?.registry) return cluster.registry;
  throw new StudioError(
    'no-registry',
    `The cluster "${name}" has no registry to pull ranges from.`,
    `Run \`range-studio remote runner ${name} --to HOST/PATH\`.`,
  );
}

async function startPod(
  remote: Remote,
  run: RunContext,
  image: Pick<PodOrder, 'image' | 'architecture'>,
  { plan, timeLimitSeconds = LONGEST_RUN_S, uplinkNetwork, onQueued }: OwnerNeeds,
): Promise<void> {
  const order = {
    runId: run.runId,
    ...image,
    cpus: plan.totals.cpus,
    memoryMb: declaredMemoryMb(plan),
    hasUplink:
      uplinkNetwork !== 'none' && plan.networks.some((each) => letsAnythingOut(plan, each)),
    lifetimeSeconds:
      pendingSeconds() + timeLimitSeconds + patience({ isInPod: true }).unfetchedMs / 1000,
    settings: remote.cluster ?? {},
  };
  let wasQueued = false;
  await run.stage('pod', { cluster: remote.name }, () =>
    Cluster.at(remote.address).start(order, {
      signal: run.signal,
      onQueued(why) {
        wasQueued = true;
        onQueued(true);
        run.emit({ type: 'notice', code: 'pod-queued', message: `Waiting for room: ${why}` });
      },
    }),
  );
  if (wasQueued) onQueued(false);
}

export function clusterRuntime(
  remote: Remote,
  builder: DockerRuntime,
  runId: string,
): RangeRuntime {
  const { imageStore } = builder;
  const cluster = Cluster.at(remote.address);
  // Before a build, which would be wasted.
  const registry = registryOf(remote);
  let hasPod = false;
  let builderWatch: LossWatch | undefined;
  return {
    address: cluster.address,
    imageStore,
    farOwners: {
      ...cluster.farOwners,
      async start(run, needs) {
        const images = [...needs.images];
        const ids = images.map(([, { id }]) => id);
        const { reference, idOf } = await ensurePodImage(imageStore, registry, run, ids);
        // From here on, whoever clears up looks only at the cluster.
        await builder.removeRun(runId);
        builderWatch?.stop();
        hasPod = true;
        const image = { image: reference, architecture: imageStore.architecture };
        await startPod(remote, run, image, needs).catch(async (error: unknown) => {
          hasPod = !NOT_SUBMITTED.test(toFailure(error).code);
          if (!hasPod) await cluster.removeRun(runId).catch(() => {});
          throw error;
        });
        return new Map(images.map(([guest, each]) => [guest, { ...each, id: idOf(each.id) }]));
      },
    },
    // A node may have room where the engine that builds has none.
    requireFits() {},
    createRange(run, options) {
      builder.requireFits(options.plan);
      return builder.createRange(run, options);
    },
    listRuns: () => builder.listRuns(),
    async removeRun(id) {
      if (id !== runId || !hasPod) await builder.removeRun(id);
      if (id !== runId || hasPod) await cluster.removeRun(id);
    },
    watch(onLost) {
      builderWatch = builder.watch(onLost);
      return builderWatch;
    },
  };
}
