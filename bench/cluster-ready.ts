/** How much later a sample is ready on a node that has its layers than on the engine beside it. */
import { shippedPath } from '../core/base/installation.ts';
import { waitUntil } from '../core/base/waiting.ts';
import { ask, NAMESPACE, withCluster } from './cluster/with-cluster.ts';
import { type Cost, inTurns, secondsSince } from './measure.ts';
import { smallRange } from './small-range.ts';

const TARGET = 1.5;
const ROUNDS = 5;
const RANGES = {
  'dmz-pivot': [shippedPath('examples', 'dmz-pivot'), '--challenge=pivot'],
  'two bare guests': [smallRange(2, 1).folder],
};

await withCluster({ hasNode: true }, async ({ core }) => {
  const hasNoPod = async (): Promise<boolean> =>
    (await core.listNamespacedPod({ namespace: NAMESPACE })).items.length === 0;
  const rows = [];
  for (const [range, args] of Object.entries(RANGES)) {
    const upOn = async (remote: string): Promise<Cost> => {
      const started = performance.now();
      const { id } = await ask<{ id: string }>('up', ...args, '--on', remote);
      const seconds = secondsSince(started);
      await ask('down', id);
      await waitUntil(hasNoPod, { timeoutMs: 120_000, intervalMs: 500 });
      return { seconds };
    };
    await ask('build', String(args[0]));
    const first = await upOn('lab');
    const { ours, peer } = await inTurns(
      ROUNDS,
      () => upOn('lab'),
      () => upOn('default'),
    );
    const ratio = ours.seconds / Number(peer?.seconds);
    rows.push({
      range,
      'first, s': first.seconds.toFixed(1),
      'cluster, s': ours.seconds.toFixed(1),
      'local, s': peer?.seconds.toFixed(1),
      ratio: ratio.toFixed(2),
      met: ratio <= TARGET,
    });
  }
  console.table(rows);
  if (rows.some(({ met }) => !met)) process.exitCode = 1;
});
