import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { resultOf, runTask } from './task.ts';
import { TaskPool } from './task-pool.ts';
import { startWorker, threadHandle } from './worker.ts';

const folder = mkdtempSync(join(tmpdir(), 'worker-'));
afterAll(() => rmSync(folder, { recursive: true }));

function script(name, source) {
  const imports = ['errors', 'task', 'worker'].map(
    (module) => `import * as ${module} from '${new URL(`./${module}.ts`, import.meta.url)}';`,
  );
  writeFileSync(join(folder, name), [...imports, source].join('\n'));
  return join(folder, name);
}

const task = script(
  'task.mjs',
  `task.serveTask(async ({ count, fault }, onProgress) => {
    if (fault === 'coded') throw new errors.StudioError('not-text', 'No.', 'Save it.');
    if (fault === 'stray') await new Promise(() => setTimeout(() => null.field));
    while (fault === 'spin') onProgress('busy');
    return JSON.parse('[' + '{},'.repeat(count) + '{}]').length;
  });`,
);

test('a reading that exhausts memory inside the JSON parser ends only itself', async () => {
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=64');
  onTestFinished(() => void vi.unstubAllEnvs());
  const read = (count: number) => resultOf(runTask(task, { count }));
  await expect(read(5_000_000)).rejects.toMatchObject({ code: 'out-of-memory' });
  expect(await read(2)).toBe(3);
});

test("a task's failure keeps its code, and one that nothing caught is not taken for a death", async () => {
  const failure = (fault) => resultOf(runTask(task, { fault })).catch((error) => error);
  expect(await failure('coded')).toMatchObject({ code: 'not-text', hint: 'Save it.' });
  expect(await failure('stray')).toMatchObject({ code: 'internal-error' });
});

test('a task that never yields reports progress, and can be cancelled', async () => {
  const cancel = new AbortController();
  const events = runTask(task, { fault: 'spin' }, cancel.signal);
  await expect(resultOf(events, () => cancel.abort())).rejects.toMatchObject({
    name: 'AbortError',
  });
});

test('a task leaves its compiled code for the next, although it is killed', async () => {
  const cache = join(folder, 'compiled');
  vi.stubEnv('NODE_COMPILE_CACHE', cache);
  onTestFinished(() => void vi.unstubAllEnvs());
  await resultOf(runTask(task, { count: 0 }));
  const entries = readdirSync(cache, { recursive: true, withFileTypes: true });
  expect(entries.filter((entry) => entry.isFile())).not.toEqual([]);
});

const pooled = script(
  'pooled.mjs',
  `task.serveTask(async ({ count = 0, keptBytes = 0, spins }, onProgress) => {
    while (spins) onProgress(process.pid);
    globalThis.kept = Buffer.alloc(keptBytes, 1);
    JSON.parse('[' + '{},'.repeat(count) + '{}]');
    return process.pid;
  });`,
);

test('a pool uses a process again, unless its last task left it large', async () => {
  const pool = new TaskPool(pooled);
  onTestFinished(() => pool.close());
  const pidFor = (input: object) => resultOf(pool.run(input));
  const first = await pidFor({});
  expect(await pidFor({ keptBytes: 220e6 })).toBe(first);
  expect(await pidFor({})).not.toBe(first);
}, 60_000);

test('in a pool, a reading that exhausts memory ends none of those around it', async () => {
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=64');
  onTestFinished(() => void vi.unstubAllEnvs());
  const pool = new TaskPool(pooled);
  onTestFinished(() => pool.close());
  const counts = Array.from({ length: 30 }, (_, at) => (at === 9 ? 5_000_000 : 1));
  const ends = await Promise.all(
    counts.map((count) => resultOf(pool.run({ count })).catch(({ code }) => code)),
  );
  expect(ends).toEqual(counts.map((count) => (count > 1 ? 'out-of-memory' : expect.any(Number))));
  expect(new Set(ends).size).toBeLessThanOrEqual(5);
}, 60_000);

test('cancelling a pool fails its running and waiting tasks, and leaves no process', async () => {
  const cancel = new AbortController();
  const pool = new TaskPool(pooled, cancel.signal);
  let pid = 0;
  const onProgress = (own: number) => {
    pid = own;
    cancel.abort();
  };
  const tasks = Array.from({ length: 8 }, () =>
    resultOf(pool.run({ spins: true }), onProgress).catch(({ name }) => name),
  );
  expect(new Set(await Promise.all(tasks))).toEqual(new Set(['AbortError']));
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
}, 60_000);

test('a thread and its parent call each other, and no call is left unanswered', async () => {
  const source = `const parent = worker.serveParent({
    double: async () => 2 * (await parent.number()),
    throwNothing() { throw undefined; },
    giveFunction: () => () => {},
    hang: () => new Promise(() => {}),
  });`;
  const thread = new Worker(script('thread.mjs', source));
  const { call, end } = startWorker(threadHandle(thread), { number: () => 21 });
  expect(await call.double()).toBe(42);
  await expect(call.throwNothing()).rejects.toThrow('undefined');
  await expect(call.giveFunction()).rejects.toThrow('could not be cloned');
  const open = expect(call.hang()).rejects.toThrow('enough');
  await end(new Error('enough'));
  await open;
  await expect(call.double()).rejects.toThrow('enough');
});
