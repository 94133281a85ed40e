import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { isAlive } from '../../core/base/processes.ts';
import {
  canStartEngine,
  copyImage,
  startOwnEngine,
} from '../../core/runtime/docker/engine/testing/own-engine.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { readRun } from '../../core/runtime/run-store.ts';
import { cli, cliJson, lab, startCli, writeRange } from '../testing/harness.ts';
import { withRun } from './attach.ts';

const PATIENCE = { timeout: 120_000, interval: 50 };

describe.runIf(canStartEngine)('an engine that goes away under a run', () => {
  let own: Awaited<ReturnType<typeof startOwnEngine>>;
  beforeAll(async () => {
    own = await startOwnEngine();
    await copyImage(own.engine);
    vi.stubEnv('DOCKER_HOST', own.engine.address).stubEnv('RANGE_STUDIO_EXEC_WITNESS', '0');
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await own.remove();
  });

  async function expectHonestEnd(id: string) {
    await expect.poll(async () => (await readRun(id)).status, PATIENCE).toBe('failed');
    const { failure, evidence } = await readRun(id);
    expect(failure).toMatchObject({ code: 'engine-connection-lost' });
    expect(failure.message).toContain('stopped or was restarted');
    const { json: report } = await cli(['evidence', 'verify', evidence, '--json']);
    expect(report.badges).toMatchObject({ integrity: 'intact', coverage: 'partial' });
    expect(JSON.stringify(report)).toContain('engine-connection-lost');
    return report.badges.seal;
  }

  async function expectNothingLeft() {
    await expect.poll(listLeases, PATIENCE).toEqual([]);
    const { docker } = own.engine;
    expect(await docker.listContainers({ all: true })).toEqual([]);
    expect((await docker.listVolumes()).Volumes ?? []).toEqual([]);
  }

  describe.each(['TERM', 'KILL'] as const)('by SIG%s', (signal) => {
    test('ends its terminals and its record, and the owner clears up once it is back', async () => {
      const { project } = await cliJson('up', writeRange(lab('running')));
      const [{ id, owner }] = await listLeases();
      const output = await withRun(project, async ({ terminal }) =>
        terminal.output(await terminal.open({ cols: 80, rows: 24 })),
      );
      await own.stop(signal);
      await Array.fromAsync(output);
      expect(await expectHonestEnd(id)).toBe('incomplete');
      expect((await cli(['down', project, '--json'])).json.code).toBe('engine-unavailable');

      await own.start();
      await expectNothingLeft();
      await expect.poll(() => isAlive(owner), PATIENCE).toBe(false);
    });

    test('fails a boot with the reason, and `reaper` clears up after an owner that died too', async () => {
      const up = startCli(['up', writeRange(lab('booting')), '--json']);
      const hasStarted = async () => (await own.engine.docker.listContainers()).length > 0;
      await expect.poll(hasStarted, { ...PATIENCE, interval: 5 }).toBe(true);
      const [{ id, owner }] = await listLeases();
      await own.stop(signal);
      const { status, json } = await up.done;
      expect([status, json.code]).toEqual([1, 'engine-connection-lost']);
      // Complete, if no capture had begun that could be cut short.
      expect(await expectHonestEnd(id)).toMatch(/^(in)?complete$/);

      process.kill(owner.pid, 'SIGKILL');
      await own.start();
      await cliJson('reaper');
      await expectNothingLeft();
    });
  });
});
