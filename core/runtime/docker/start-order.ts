/** The order in which guests are created and released. With no settings, all go side by side. */
import { setMaxListeners } from 'node:events';
import { allFinished } from '../../base/waiting.ts';
import { startOrder } from '../../model/definition/checks/containers.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { GuestContainers } from '../guest-containers.ts';
import type { Reporter } from '../run-context.ts';
import type { DockerGuest } from './docker-guest.ts';

export interface Boots {
  /** Those that the wiring helper must stay for. */
  watched: Promise<unknown>[];
  ready: Promise<unknown>[];
}

/** Each follows those that it waits for. */
function ordered(names: string[], containers: GuestContainers): string[] {
  const settings = Object.fromEntries([...containers].map(([name, one]) => [name, one.settings]));
  return [...names.filter((name) => !containers.has(name)), ...startOrder(settings)];
}

/**
 * A guest is created after the one whose network it shares, and after the first to mount a volume
 * that it mounts, since that one's image fills the volume.
 */
export function createInOrder(
  plan: Plan,
  containers: GuestContainers,
  create: (name: string) => Promise<void>,
): Promise<unknown> {
  const created = new Map<string | undefined, Promise<void>>();
  const lastUsers = new Map<string, string>();
  for (const name of ordered(
    plan.guests.map((guest) => guest.name),
    containers,
  )) {
    const { mounts = [], network_of } = containers.get(name)?.settings ?? {};
    const volumes = mounts.flatMap(({ volume }) => volume ?? []);
    const earlier = [network_of, ...volumes.map((volume) => lastUsers.get(volume))];
    for (const volume of volumes) lastUsers.set(volume, name);
    const turn = Promise.all(earlier.map((other) => created.get(other)));
    created.set(
      name,
      turn.then(() => create(name)),
    );
  }
  return allFinished([...created.values()]);
}

/** Releases each guest once those that it depends on have got far enough. One failure ends all waiting. */
export function bootInOrder(
  reporter: Reporter,
  guests: DockerGuest[],
  containers: GuestContainers,
  { release, timeoutMs }: { release(guest: DockerGuest): Promise<void>; timeoutMs: number },
): Boots {
  const byName = new Map(guests.map((guest) => [guest.plan.name, guest]));
  const progress = new Map<string, Record<'started' | 'healthy', Promise<void>>>();
  const boots: Boots = { watched: [], ready: [] };
  const failed = new AbortController();
  const { signal } = failed;
  setMaxListeners(0, signal);
  const cancel = (): void => failed.abort(reporter.signal.reason);
  reporter.signal.addEventListener('abort', cancel);
  const reach = async ([name, condition]: [string, string]): Promise<void> => {
    await progress.get(name)?.[condition === 'healthy' ? 'healthy' : 'started'];
    if (condition === 'completed') await byName.get(name)?.waitUntilCompleted?.(timeoutMs, signal);
  };
  for (const name of ordered([...byName.keys()], containers)) {
    const guest = byName.get(name) as DockerGuest;
    const awaited = Object.entries(containers.get(name)?.settings.depends_on ?? {});
    const started = Promise.all(awaited.map(reach)).then(() => release(guest));
    const healthy = started.then(async () => {
      await guest.waitUntilHealthy?.(signal);
      reporter.emit({ type: 'stage', stage: 'readiness', status: 'ok', fields: { guest: name } });
    });
    healthy.catch((error: unknown) => failed.abort(error));
    progress.set(name, { started, healthy });
    if (guest.isWatchedBooting) boots.watched.push(started);
    boots.ready.push(healthy);
  }
  return boots;
}
