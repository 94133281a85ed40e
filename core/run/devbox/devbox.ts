/**
 * A devbox is a machine in AWS that runs ranges and stops when idle. `devbox-plan.ts` decides what to
 * make, `resources.ts` and `instance.ts` make it, and `ssh-host.ts` and `proxy.ts` lead ssh to it.
 */

import { existsSync } from 'node:fs';
import type { Instance } from '@aws-sdk/client-ec2';
import { StudioError } from '../../base/errors.ts';
import { replaceFile } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { devboxPath, lockPath } from '../../base/state-paths.ts';
import type { Devbox } from '../../format/machines.ts';
import { connectEngineAt } from '../../runtime/docker/engine/connect.ts';
import { presentedKey } from '../../runtime/remote/host-keys.ts';
import { leasesOn } from '../../runtime/remote/leases-on.ts';
import { parseSshAddress } from '../../runtime/remote/ssh-address.ts';
import { requireSshProgram } from '../../runtime/remote/ssh-command.ts';
import { forgetRemote, rememberRemote, requireFreeName } from '../choices.ts';
import { withAws } from './aws.ts';
import { type DevboxRequest, planDevbox, requireSameSettings } from './devbox-plan.ts';
import {
  addressOf,
  deleteDevbox,
  hostOf,
  readDevbox,
  remoteNameOf,
  requireDevbox,
  saveDevbox,
} from './devbox-store.ts';
import {
  awaitState,
  findInstance,
  patiently,
  requireInstance,
  type Say,
  startInstance,
  stateOf,
} from './instance.ts';
import { requirePlugin } from './proxy.ts';
import { createInstance, deleteResources, ensureAlarm } from './resources.ts';
import { addSshHost, ensureKey, forgetHostKey, removeSshHost } from './ssh-host.ts';

/** What a machine that is still installing answers. */
const NOT_YET = new Set([
  'remote-unreachable',
  'ssh-login-refused',
  'engine-unavailable',
  'engine-permission-denied',
]);

export interface DevboxStatus {
  name: string;
  /** EC2's, or `absent` when it has no instance. */
  state: string;
  instance_id: string | null;
  instance_type: string;
  account: string;
  region: string;
  idle_minutes: number;
  ssh_host: string;
  remote: string;
}

export interface Dialogue {
  say: Say;
  /** Called before anything is created or deleted. It throws to refuse. */
  confirm(devbox: Devbox): Promise<void>;
}

function statusOf(devbox: Devbox, instance: Instance | undefined): DevboxStatus {
  const { name, instance_type, account, region, idle_minutes } = devbox;
  return {
    name,
    state: stateOf(instance),
    instance_id: instance?.InstanceId ?? null,
    instance_type,
    account,
    region,
    idle_minutes,
    ssh_host: hostOf(name),
    remote: remoteNameOf(name),
  };
}

/** Two at once would create two instances. */
function alone<T>(work: () => Promise<T>): Promise<T> {
  return withLock(lockPath('devbox'), work);
}

async function awaitEngine(devbox: Devbox): Promise<void> {
  const address = addressOf(devbox.name);
  const knownHosts = devboxPath(devbox.name, 'known_hosts');
  let refusal = '';
  const answers = async (): Promise<boolean> => {
    try {
      // Nobody is asked: AWS has authenticated the tunnel, to the instance that we made.
      if (!existsSync(knownHosts))
        await replaceFile(
          knownHosts,
          `${(await presentedKey(parseSshAddress(address), true)).line}\n`,
        );
      return Boolean(await connectEngineAt(address));
    } catch (error) {
      if (!(error instanceof StudioError && NOT_YET.has(error.code))) throw error;
      refusal = error.message;
      return false;
    }
  };
  await patiently(devbox, () => `offer Docker (${refusal})`, answers);
}

/** Creates the devbox or starts it, and returns once its engine answers. `commandLine` runs our verbs. */
export function devboxUp(
  request: DevboxRequest,
  commandLine: string[],
  { say, confirm }: Dialogue,
): Promise<DevboxStatus> {
  return alone(async () => {
    const { name } = request;
    const stored = await readDevbox(name);
    if (stored) requireSameSettings(stored, request);
    requireSshProgram('ssh');
    requirePlugin();
    await requireFreeName(remoteNameOf(name), addressOf(name));
    const known = stored && { ...stored, profile: request.profile ?? stored.profile };
    return withAws(known ?? request, async (aws) => {
      const devbox = known ?? (await planDevbox(aws, request));
      const isNew = !known || !(await findInstance(aws, known));
      if (isNew) await confirm(devbox);
      await saveDevbox(devbox);
      if (isNew) {
        await forgetHostKey(name);
        await createInstance(aws, devbox, await ensureKey(name), say);
      }
      // Before any waiting, so that an interrupted `up` leaves no machine that never stops.
      await ensureAlarm(aws, devbox, (await requireInstance(aws, devbox)).InstanceId ?? '');
      await addSshHost(name, commandLine);
      await rememberRemote({ name: remoteNameOf(name), address: addressOf(name), kind: 'devbox' });
      await startInstance(aws, devbox, say);
      say(`Waiting for its Docker engine${isNew ? ', which takes a few minutes to install' : ''}…`);
      await awaitEngine(devbox);
      return statusOf(devbox, await findInstance(aws, devbox));
    });
  });
}

export async function devboxStatus(name: string): Promise<DevboxStatus> {
  const devbox = await requireDevbox(name);
  return withAws(devbox, async (aws) => statusOf(devbox, await findInstance(aws, devbox)));
}

async function requireUnused(name: string): Promise<void> {
  const live = (await leasesOn(addressOf(name))).find(({ abandoned }) => !abandoned);
  if (!live) return;
  throw new StudioError(
    'devbox-busy',
    `${live.project} is running on the devbox.`,
    `Run \`range-studio down ${live.project}\` first, which seals its record.`,
  );
}

/** Its disk is kept. */
export async function devboxStop(name: string, say: Say): Promise<DevboxStatus> {
  const devbox = await requireDevbox(name);
  await requireUnused(name);
  return withAws(devbox, async (aws) => {
    const instance = await requireInstance(aws, devbox);
    if (stateOf(instance) === 'pending') await awaitState(aws, devbox, 'running');
    if (stateOf(instance) !== 'stopped') {
      say(`Stopping ${instance.InstanceId}…`);
      await aws.ec2.stopInstances({ InstanceIds: [instance.InstanceId ?? ''] });
      await awaitState(aws, devbox, 'stopped');
    }
    return statusOf(devbox, await findInstance(aws, devbox));
  });
}

/** Deletes all that `devboxUp` made, in AWS and then here. */
export function devboxDestroy(name: string, { say, confirm }: Dialogue): Promise<DevboxStatus> {
  return alone(async () => {
    const devbox = await requireDevbox(name);
    await requireUnused(name);
    await withAws(devbox, async (aws) => {
      await confirm(devbox);
      await deleteResources(aws, devbox, say);
    });
    await forgetRemote({ name: remoteNameOf(name), address: addressOf(name) });
    await removeSshHost(name);
    await deleteDevbox(name);
    return statusOf(devbox, undefined);
  });
}
