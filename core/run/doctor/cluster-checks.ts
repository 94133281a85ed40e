import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { toFailure } from '../../base/errors.ts';
import { unlessAborted } from '../../base/waiting.ts';
import type { Remote } from '../../format/machines.ts';
import { type Check, check } from '../../runtime/check.ts';
import { missingPermissions, missingPolicies } from '../../runtime/cluster/access.ts';
import { Cluster } from '../../runtime/cluster/cluster.ts';
import { OWNER_PROGRAM } from '../../runtime/images/owner-program.ts';
import { registryOf } from '../cluster/cluster-runtime.ts';
import { ensureRunner, type Runner } from '../cluster/push-runner.ts';

const TRIAL_SECONDS = 600;

function failed(name: string, error: unknown): Check {
  const { message, hint, details } = toFailure(error);
  const events = details?.log_tail ? `\n${details.log_tail}` : '';
  return check('cluster', name).fail(message + events, { advice: hint });
}

/** What `doctor` finds inside a real pod, where the node's kernel is what counts. */
async function trialPod(cluster: Cluster, remote: Remote, runner: Runner): Promise<Check[]> {
  const runId = `doctor-${randomBytes(4).toString('hex')}`;
  const signal = AbortSignal.timeout(2 * TRIAL_SECONDS * 1000);
  const size = { cpus: 0, memoryMb: 256, hasUplink: false, lifetimeSeconds: 2 * TRIAL_SECONDS };
  try {
    const order = { runId, ...runner, ...size, settings: remote.cluster ?? {} };
    await cluster.start(order, { signal, waitSeconds: TRIAL_SECONDS / 2 });
    const output = await cluster.exec(runId, OWNER_PROGRAM.doctorArgv);
    const said = await unlessAborted(text(output), signal).finally(() => output.destroy());
    const { checks }: { checks: Check[] } = JSON.parse(said);
    // Their fixes are commands for the node, and would be run on this machine.
    return checks
      .filter(({ group, name }) => group === 'kernel' || group === 'vms' || name === 'docker')
      .map(({ name, fix, advice, ...rest }) => ({
        ...rest,
        group: 'cluster',
        name: `pod: ${name}`,
        advice: fix ? `On the nodes: ${fix}` : advice,
      }));
  } catch (error) {
    return [failed('pod', error)];
  } finally {
    // Its deadline removes it otherwise.
    await cluster.removeRun(runId).catch(() => {});
  }
}

export async function clusterChecks(remote: Remote): Promise<Check[]> {
  const cluster = Cluster.at(remote.address);
  const checks: Check[] = [];
  const advice = `Have the cluster's administrator apply what \`range-studio remote manifests ${remote.name}\` prints.`;
  let step = 'api';
  try {
    checks.push(check('cluster', step).ok(`${await cluster.version()} at ${remote.address}`));

    step = 'permissions';
    const denied = await missingPermissions(cluster.client);
    if (denied.length > 0)
      return [
        ...checks,
        check('cluster', step).fail(`You may not ${denied.join(', ')}.`, { advice }),
      ];
    checks.push(check('cluster', step).ok('all that runs need'));

    step = 'network policy';
    const absent = await missingPolicies(cluster.client);
    checks.push(
      absent.length > 0
        ? check('cluster', step).warn(`The namespace lacks ${absent.join(' and ')}.`, { advice })
        : check('cluster', step).ok("present, though only the cluster's network can enforce it"),
    );

    step = 'runner';
    const quiet = { signal: new AbortController().signal, emit: (): void => {} };
    const runner = await ensureRunner(registryOf(remote), quiet);
    checks.push(check('cluster', step).ok(runner.image));
    return [...checks, ...(await trialPod(cluster, remote, runner))];
  } catch (error) {
    return [...checks, failed(step, error)];
  }
}
