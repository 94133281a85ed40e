import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { boot, host, lab, tiny, writeRange } from '../testing/harness.ts';

test('a guest past its disk_gb is stopped, wherever it wrote, and the record says why', async () => {
  const resources = { ...tiny.resources, disk_gb: 1 };
  const hosts = ['hoarder', 'modest'].map((name) => host(name, 'lab', { resources }));
  const containers = { hoarder: { mounts: [{ volume: 'data', target: '/data' }] } };
  const studio = JSON.stringify({ version: 1, containers });
  const { job, run, sh, events } = await boot(
    writeRange(lab('full', { hosts }), { 'range.studio.yaml': studio }),
  );
  await sh('modest', 'truncate -s 20G /sparse');
  // No two of the three reach the limit.
  await sh(
    'hoarder',
    `exec 3>/held; setsid sleep 600 >/dev/null 2>&1 &
    for file in /held /plain /data/kept; do fallocate -l 360M $file; rm -f /held; done`,
  ).catch(() => {});
  const stopped = () => events.filter(({ state }) => state === 'exited').map(({ guest }) => guest);
  await expect.poll(stopped, { timeout: 60_000 }).toEqual(['hoarder']);
  expect(await sh('modest', 'echo up')).toBe('up');
  await job.stop();
  const lines = globSync(join(run.evidence, 'chunks/driver/limits/*.bin')).map((file) =>
    JSON.parse(readFileSync(file, 'utf8')),
  );
  expect(lines).toMatchObject([{ event: 'disk-limit', guest: 'hoarder', disk_gb: 1 }]);
});
