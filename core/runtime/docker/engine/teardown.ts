import { StudioError } from '../../../base/errors.ts';
import { waitUntil } from '../../../base/waiting.ts';
import type { Engine } from './connect.ts';

const TEARDOWN_TIMEOUT_MS = 90_000;

/** Removes every container and volume that carries the label, and nothing else. It is repeatable. */
export async function removeLabelled(
  { docker }: Engine,
  label: string,
  value: string,
): Promise<void> {
  const filters = { label: [`${label}=${value}`] };
  let lastRefusal: unknown;
  const note = (error: unknown): void => {
    lastRefusal = error;
  };
  // Another process may be removing the same things, so only the next listing shows success.
  const nothingLeft = async (): Promise<boolean> => {
    const containers = await docker.listContainers({ all: true, filters });
    const force = { force: true, v: true };
    await Promise.all(
      containers.map(({ Id }) => docker.getContainer(Id).remove(force).catch(note)),
    );
    const volumes = (await docker.listVolumes({ filters })).Volumes ?? [];
    await Promise.all(volumes.map(({ Name }) => docker.getVolume(Name).remove().catch(note)));
    return containers.length + volumes.length === 0;
  };
  if (await waitUntil(nothingLeft, { timeoutMs: TEARDOWN_TIMEOUT_MS, intervalMs: 20 })) return;
  throw new StudioError(
    'teardown-failed',
    `The engine would not remove everything labelled ${label}=${value}: ${lastRefusal}`,
    'Check the engine, then run `range-studio reaper`.',
  );
}
