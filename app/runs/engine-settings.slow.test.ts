import { expect, onTestFinished, test, vi } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import {
  canStartEngine,
  copyImage,
  startOwnEngine,
} from '../../core/runtime/docker/engine/testing/own-engine.ts';
import { cli, cliJson, host, lab, tiny, writeRange } from '../testing/harness.ts';
import { linesOf } from '../testing/records.ts';

test.runIf(canStartEngine)(
  'a nested engine that adds an init gives guests none, and is witnessed',
  async () => {
    const own = await startOwnEngine({ init: true });
    onTestFinished(async () => {
      vi.unstubAllEnvs();
      await own.remove();
    });
    await copyImage(own.engine);
    vi.stubEnv('DOCKER_HOST', own.engine.address);

    const { project, evidence } = await cliJson(
      'up',
      writeRange(lab('plain')),
      '--readiness-timeout',
      '60',
    );
    const { stdout } = await cli(['exec', project, 'box', '--', 'cat', '/proc/1/comm']);
    await cliJson('down', project);
    expect(stdout).toMatch(/^(ba)?sh$/m);
    const { badges, coverage } = await verifyLocation(evidence);
    expect(coverage.sources.filter(({ uncovered }) => uncovered.length > 0)).toEqual([]);
    expect([badges.coverage, coverage.unobserved]).toEqual(['full', []]);
    const [first, ...rest] = linesOf(evidence, 'exec/box');
    expect(first.guest_pid).toBe(1);
    expect(rest.map(({ argv }) => argv.slice(-1)[0])).toContain('/proc/1/comm');
  },
);

test.runIf(canStartEngine)('disk_gb holds on a storage driver with no layers', async () => {
  const own = await startOwnEngine({ 'storage-driver': 'vfs' });
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await own.remove();
  });
  await copyImage(own.engine);
  vi.stubEnv('DOCKER_HOST', own.engine.address);
  const hosts = [host('box', 'lab', { resources: { ...tiny.resources, disk_gb: 1 } })];
  const { project, evidence } = await cliJson('up', writeRange(lab('full', { hosts })));
  await cli(['exec', project, 'box', '--', 'sh', '-c', 'fallocate -l 1100M /big; sleep 60']);
  await cliJson('down', project);
  expect(linesOf(evidence, 'limits')).toMatchObject([{ event: 'disk-limit', guest: 'box' }]);
});
