import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { StudioError } from '../../base/errors.ts';
import { withLock } from '../../base/lock.ts';
import { positiveSetting } from '../../base/settings.ts';
import { lockPath } from '../../base/state-paths.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { BootOptions } from '../live-range.ts';
import type { Reporter } from '../run-context.ts';
import type { Engine } from './engine/connect.ts';
import type { RunEngine } from './engine/labels.ts';
import { LABEL } from './engine/labels.ts';
import { OVERHEAD_MB } from './vm/machine.ts';

const RETRY_MS = 500;

/** The memory that the guests of all runs together may declare. */
export function memoryCapacityMb(engine: Engine): number {
  return positiveSetting('MEMORY_MB', Math.floor(engine.info.MemTotal / 2 ** 20));
}

/** The guests' memory, and QEMU's own. */
export function declaredMemoryMb({ totals, guests }: Plan): number {
  return totals.memory_mb + guests.filter(({ kind }) => kind === 'vm').length * OVERHEAD_MB;
}

/** What a run holds in the queue: what it declares, or else the whole engine. */
export function memoryClaimMb(engine: Engine, plan: Plan): number {
  return Math.min(declaredMemoryMb(plan), memoryCapacityMb(engine));
}

export function requireFits(engine: Engine, plan: Plan): void {
  const capacity = memoryCapacityMb(engine);
  if (plan.totals.memory_mb <= capacity) return;
  throw new StudioError(
    'range-too-large',
    `The guests declare ${plan.totals.memory_mb} MiB of memory, and the engine has ${capacity} MiB.`,
    'Lower their `resources.memory_mb` (1024 when omitted), or set RANGE_STUDIO_MEMORY_MB to overcommit.',
  );
}

async function claimedMb({ docker }: Engine): Promise<number> {
  const fabrics = await docker.listContainers({ all: true, filters: { label: [LABEL.memory] } });
  return fabrics.reduce((sum, { Labels }) => sum + Number(Labels[LABEL.memory]), 0);
}

/** Waits until the plan's memory is free, then calls `claim`, which must label a container with it. */
export async function admit<T extends { container: Docker.Container }>(
  engine: RunEngine,
  reporter: Reporter,
  { plan, onQueued, sweep, hasRivals }: BootOptions,
  claim: () => Promise<T>,
): Promise<T> {
  const { signal } = reporter;
  const needed = memoryClaimMb(engine, plan);
  const claimIfFree = async (): Promise<T | undefined> => {
    if ((await claimedMb(engine)) + needed > memoryCapacityMb(engine)) return undefined;
    const claimed = await claim();
    if (!hasRivals || (await claimedMb(engine)) <= memoryCapacityMb(engine)) return claimed;
    // The last of those that claimed together sees them all. It steps back, and out of step.
    await claimed.container.remove({ force: true });
    return delay(Math.random() * RETRY_MS, undefined, { signal });
  };
  const attempt = (): Promise<T | undefined> =>
    withLock(lockPath('admission'), claimIfFree, signal);

  const atOnce = await attempt();
  if (atOnce !== undefined) return atOnce;
  onQueued(true);
  const fields = { memory_mb: needed, capacity_mb: memoryCapacityMb(engine) };
  return reporter.stage('queue', fields, async () => {
    for (;;) {
      await delay(RETRY_MS, undefined, { signal });
      await sweep();
      const claimed = await attempt();
      if (claimed === undefined) continue;
      onQueued(false);
      return claimed;
    }
  });
}
