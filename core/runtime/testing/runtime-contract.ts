import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { planRange } from '../../model/plan/plan.ts';
import type { Plan } from '../../model/plan/types.ts';
import { folderSink } from '../../storage/folder/folder-sink.ts';
import { loadRange } from '../../storage/range/load.ts';
import { exec } from '../channel/operations.ts';
import { stageReporter } from '../event-log.ts';
import { Recorder } from '../recording/recorder.ts';
import type { RangeRuntime } from '../runtime.ts';

/** What every runtime must do, so that a test that passes on the fake says something of Docker. */
export function runtimeContract(connect: () => Promise<RangeRuntime>): void {
  const home = mkdtempSync(join(tmpdir(), 'range-studio-runtime-'));
  let runtime: RangeRuntime;
  let plan: Plan;
  beforeAll(async () => {
    // Before the state folder is changed, so that a private engine keeps no data there.
    runtime = await connect();
    vi.stubEnv('RANGE_STUDIO_HOME', home);
    plan = planRange((await loadRange(join(import.meta.dirname, 'lab'))).range);
  });
  afterAll(() => rmSync(home, { recursive: true, force: true }));

  async function createRange({ isRecorded = false, cancelAt = '' } = {}) {
    const id = `contract-${randomBytes(4).toString('hex')}`;
    const cancel = new AbortController();
    const events = [];
    const reporter = stageReporter(cancel.signal, (event) => {
      events.push(event);
      if (event.stage === cancelAt) cancel.abort();
    });
    const run = { ...reporter, runId: id, project: id };
    const recorder = isRecorded
      ? new Recorder(reporter, folderSink(join(home, id)), { id, project: id }, [])
      : undefined;
    onTestFinished(() => runtime.removeRun(id));
    const range = await runtime.createRange(run, {
      plan,
      recorder,
      images: await runtime.imageStore.ensureForGuests(run, plan.guests, new Map()),
      containers: new Map(),
      onQueued() {},
      async sweep() {},
    });
    const states = (guest: string) =>
      events.filter((event) => event.guest === guest).map(({ state }) => state);
    return { id, range, recorder, states };
  }

  test('a plan boots into guests that answer, stop, restart and are captured, all on record', async () => {
    const onLost = vi.fn();
    const watch = runtime.watch(onLost);
    const { id, range, recorder, states } = await createRange({ isRecorded: true });
    const echo = async (guest: string) =>
      String((await exec(range.guest(guest).channel, ['echo', 'hello'])).stdout);
    expect([range.hasStartedGuests, await runtime.listRuns()]).toEqual([false, []]);
    await range.boot();
    expect([range.hasStartedGuests, await runtime.listRuns()]).toEqual([
      true,
      [{ id, project: id }],
    ]);
    expect([states('box').at(-1), await echo('box')]).toEqual(['ready', 'hello\n']);
    expect(() => range.guest('nobody')).toThrow('has no guest "nobody"');
    expect(await range.inspect((inspector) => inspector.listeners('box'))).toEqual(new Map());
    const [capture] = recorder.observers.captures;
    expect([capture.stream, await capture.catchUp()]).toEqual(['pcap/lab', true]);

    await range.guest('box').shutDown();
    expect([states('box').at(-1), await echo('attacker')]).toEqual(['exited', 'hello\n']);
    await expect(echo('box')).rejects.toMatchObject({ code: 'channel-failed' });

    const { imageStore } = runtime;
    const tag = `${id}:box`;
    const image = await range.guest('box').capture(tag, { contract: id });
    onTestFinished(() => imageStore.remove(tag).then(() => {}));
    expect(await imageStore.find(tag)).toMatchObject({ id: image });
    for (const filter of [{ name: id }, { labels: { contract: id } }])
      expect(await imageStore.list(filter)).toMatchObject([{ id: image, tags: [tag] }]);
    expect([await imageStore.remove(tag), await imageStore.remove(tag)]).toEqual([true, false]);
    expect(await imageStore.find(image)).toBeUndefined();

    await range.restart('box');
    expect([states('box').at(-1), await echo('box')]).toEqual(['ready', 'hello\n']);

    await range.remove();
    expect([await runtime.listRuns(), recorder.observers.stoppedCleanly]).toEqual([[], true]);
    expect(Object.keys((await recorder.seal()).seals)).toEqual(['driver', 'host']);
    await watch.check();
    expect([watch.stop(), onLost.mock.calls]).toEqual([undefined, []]);
  });

  test('a boot that is cancelled starts no guest, and is removed by its id alone', async () => {
    const { id, range, states } = await createRange({ cancelAt: 'wiring' });
    await expect(range.boot()).rejects.toThrow();
    expect(range.hasStartedGuests).toBe(false);
    expect(states('box')).not.toContain('ready');
    expect(await runtime.listRuns()).toEqual([{ id, project: id }]);
    await runtime.removeRun(id);
    await runtime.removeRun(id);
    expect(await runtime.listRuns()).toEqual([]);
  });

  test('a plan that could never fit is refused', () => {
    runtime.requireFits(plan);
    expect(() => runtime.requireFits({ ...plan, totals: { memory_mb: 2 ** 40 } })).toThrow(
      expect.objectContaining({ code: 'range-too-large' }),
    );
  });
}
