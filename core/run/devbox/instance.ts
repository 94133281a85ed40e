import type { Instance } from '@aws-sdk/client-ec2';
import { StudioError } from '../../base/errors.ts';
import { waitUntil } from '../../base/waiting.ts';
import type { Devbox } from '../../format/machines.ts';
import type { Aws } from './aws.ts';
import { commandFor } from './devbox-store.ts';

export const OWNER_TAG = 'range-studio:devbox';
const PATIENCE = { timeoutMs: 600_000, intervalMs: 3000 };

export type Say = (message: string) => void;

export function stateOf(instance: Instance | undefined): string {
  return instance?.State?.Name ?? 'absent';
}

/** By its tag, so that one whose creation was interrupted is found too. */
export async function findInstance(
  { ec2 }: Aws,
  { resource }: Devbox,
): Promise<Instance | undefined> {
  const Filters = [{ Name: `tag:${OWNER_TAG}`, Values: [resource] }];
  const { Reservations = [] } = await ec2.describeInstances({ Filters });
  const instances = Reservations.flatMap(({ Instances = [] }) => Instances);
  return instances.find((instance) => stateOf(instance) !== 'terminated');
}

export async function requireInstance(aws: Aws, devbox: Devbox): Promise<Instance> {
  const instance = await findInstance(aws, devbox);
  if (instance) return instance;
  throw new StudioError(
    'devbox-not-found',
    `The devbox "${devbox.name}" has no instance in ${devbox.region}.`,
    `Run \`${commandFor(devbox.name, 'up')}\` to create one.`,
  );
}

/** Waits until `check` holds. `what` completes "The devbox did not …", once the time has run out. */
export async function patiently(
  { name }: Devbox,
  what: () => string,
  check: () => Promise<boolean>,
): Promise<void> {
  if (await waitUntil(check, PATIENCE)) return;
  throw new StudioError(
    'devbox-timeout',
    `The devbox "${name}" did not ${what()} within ${PATIENCE.timeoutMs / 60_000} minutes.`,
    "Run it again, or read the instance's system log in the EC2 console.",
  );
}

export async function awaitState(aws: Aws, devbox: Devbox, ...states: string[]): Promise<void> {
  const isThere = async (): Promise<boolean> =>
    states.includes(stateOf(await findInstance(aws, devbox)));
  await patiently(devbox, () => `become ${states[0]}`, isThere);
}

/** Gives its id once it runs. One that is stopping has to stop first. */
export async function startInstance(aws: Aws, devbox: Devbox, say: Say): Promise<string> {
  const instance = await requireInstance(aws, devbox);
  const id = instance.InstanceId ?? '';
  if (stateOf(instance) === 'running') return id;
  say(`Starting the devbox ${id}…`);
  if (stateOf(instance) === 'stopping')
    await awaitState(aws, devbox, 'stopped', 'pending', 'running');
  if (stateOf(instance) !== 'pending') await aws.ec2.startInstances({ InstanceIds: [id] });
  await awaitState(aws, devbox, 'running');
  return id;
}
