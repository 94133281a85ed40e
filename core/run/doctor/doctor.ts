import { getServers } from 'node:dns';
import { toFailure } from '../../base/errors.ts';
import { recipeShell } from '../../build/recipe-process.ts';
import { sharedKernelWarning } from '../../model/plan/machine.ts';
import type { Plan } from '../../model/plan/types.ts';
import { type Check, check } from '../../runtime/check.ts';
import { engineChecks } from '../../runtime/docker/checks/engine-checks.ts';
import { DockerRuntime } from '../../runtime/docker/docker-runtime.ts';
import { connectEngine } from '../../runtime/docker/engine/connect.ts';
import { chosenCluster } from '../../runtime/docker/engine/endpoints.ts';
import { withEngineWork } from '../../runtime/docker/engine-work.ts';
import { leftoverChecks } from './leftover-checks.ts';
import { storageChecks } from './storage-checks.ts';

const GROUPS: Check['group'][] = [
  'engine',
  'kernel',
  'vms',
  'cluster',
  'build',
  'caches',
  'evidence',
];

function buildChecks(): Check[] {
  const resolvers = getServers();
  return [
    check('build', 'sh').ok(recipeShell() ?? 'none here, so recipes run in a container'),
    resolvers.length > 0
      ? check('build', 'nameserver').ok(resolvers.join(', '))
      : check('build', 'nameserver').warn('This machine has none.', {
          advice: 'Pass --build-nameserver to builds that fetch.',
        }),
  ];
}

/** Whether an agent in this range would be kept from the recorder by a hypervisor. */
function isolationCheck(plan: Plan): Check {
  const outcome = check('vms', 'isolation');
  const detail = sharedKernelWarning(plan);
  if (!detail) return outcome.ok(`every guest of ${plan.range.name} is a VM`);
  const advice = 'To keep the choice, put `runtime: {"*": vm}` in range.studio.yaml.';
  return outcome.warn(detail, { advice });
}

function engineFailure(error: unknown): Check[] {
  const { message, hint, details } = toFailure(error);
  const remedy = typeof details?.fix === 'string' ? { fix: details.fix } : { advice: hint };
  return [check('engine', 'docker').fail(message, remedy)];
}

/**
 * Checks that this machine can build, run and record ranges, and how well a plan's guests are
 * isolated. It starts the private engine if that is due.
 */
export async function runChecks(plan?: Plan): Promise<Check[]> {
  const storage = await storageChecks();
  const quiet = { signal: new AbortController().signal, emit: (): void => {} };
  // With no state folder there can be no lease, and so no helper; the engine can still be reached.
  const canLease = storage.every(({ name, status }) => name !== 'state' || status !== 'fail');
  const engine = await (canLease
    ? withEngineWork('doctor', quiet, async (engine, reporter) => [
        ...(await engineChecks(engine, reporter)),
        ...(await leftoverChecks(new DockerRuntime(engine))),
      ])
    : connectEngine().then(() => [])
  ).catch(engineFailure);
  const remote = await chosenCluster().catch(() => undefined);
  const cluster = remote ? await (await import('./cluster-checks.ts')).clusterChecks(remote) : [];
  const checks = [
    ...engine,
    ...cluster,
    ...(plan ? [isolationCheck(plan)] : []),
    ...buildChecks(),
    ...storage,
  ];
  return GROUPS.flatMap((group) => checks.filter((each) => each.group === group));
}
