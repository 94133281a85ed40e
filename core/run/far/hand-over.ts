/** How a `FollowedRun` begins: handed over by a `Job`, or picked up after its process has ended. */
import { StudioError } from '../../base/errors.ts';
import { readJson, replaceJson } from '../../base/files.ts';
import { identify } from '../../base/processes.ts';
import { setting } from '../../base/settings.ts';
import { runPath } from '../../base/state-paths.ts';
import { type FarRun, farRunSchema } from '../../format/run/far.ts';
import type { Lease } from '../../format/run/state.ts';
import { takeOverLease } from '../../runtime/lease.ts';
import { recordSink } from '../../runtime/recording/record-store.ts';
import { readRun } from '../../runtime/run-store.ts';
import type { HandOver } from '../followed.ts';
import { patience } from './far-owner.ts';
import { FetchLog } from './fetch-log.ts';
import { FollowedRun, type Following } from './followed-run.ts';
import { packOrder } from './order.ts';

export const handOver: HandOver = async (host, summary, ready) => {
  const { setup, context, lease, runtime } = host;
  const { id, played, starter, endsWithStarter, resultFile, onEvent } = setup;
  // A setting that cannot be read is refused here, and not where nobody would hear of it.
  patience();
  const images = await runtime.farOwners?.start(context, {
    plan: setup.prepared.plan,
    images: ready.images,
    timeLimitSeconds: setup.timeLimitSeconds,
    uplinkNetwork: setup.uplinkNetwork ?? setting('UPLINK_NETWORK'),
    onQueued: host.queueWatcher(),
  });
  if (!images) {
    const message = `The engine at ${runtime.address} cannot mount its own socket by that path, so this run's owner stays on this machine, and a lost connection would end it. End the address with the path that the engine listens on.`;
    context.emit({ type: 'notice', code: 'owner-stays-here', message });
    return undefined;
  }
  context.signal.throwIfAborted();
  const judged = (played?.goals ?? []).filter((goal) => goal.type === 'judge');
  const far: FarRun = {
    version: 1,
    ends_with: endsWithStarter ? (starter ?? identify(process.pid)) : null,
    result_file: resultFile ?? null,
    rubrics: Object.fromEntries(judged.map((goal) => [goal.id, goal.rubric])),
    stop: null,
  };
  await replaceJson(runPath(id, 'far.json'), far);
  const evidence = recordSink(id, lease, setup.recordAt).location;
  await host.keepRecord(evidence);
  const log = await FetchLog.open(id);
  await lease.markFar();
  const run = { ...summary, engine: runtime.address, evidence };
  const order: Following['order'] = () => packOrder(setup, { ...ready, images });
  return new FollowedRun({ run, far, lease, log, onEvent, order });
};

export async function readFarRun(id: string): Promise<FarRun> {
  const path = runPath(id, 'far.json');
  const { data } = farRunSchema.safeParse(await readJson(path));
  if (data) return data;
  throw new StudioError(
    'unsupported-version',
    `${path} is damaged, or was written by a newer Range Studio.`,
    'Update Range Studio, or give the run up with `range-studio remote remove NAME --force`.',
  );
}

/** The caller has made sure that no other process follows it. */
export async function pickUp(left: Lease): Promise<FollowedRun> {
  const { id } = left;
  const [run, far, log] = await Promise.all([readRun(id), readFarRun(id), FetchLog.open(id)]);
  const lease = await takeOverLease(left);
  return new FollowedRun({ run: run as Following['run'], far, lease, log });
}
