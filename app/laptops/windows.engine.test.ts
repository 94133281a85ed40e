import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { readRecipe } from '../../core/build/recipe-bundle.ts';
import { runInWorkbench } from '../../core/build/workbench-recipe.ts';
import type { Job } from '../../core/run/job.ts';
import { exec } from '../../core/runtime/channel/operations.ts';
import { connectEngine } from '../../core/runtime/docker/engine/connect.ts';
import { forRun } from '../../core/runtime/docker/engine/labels.ts';
import { deriveImage } from '../../core/runtime/docker/images/derive.ts';
import { likeNamedPipe } from '../../core/runtime/docker/testing/laptop.ts';
import { findLiveRun } from '../../core/runtime/find-run.ts';
import { guestAccess } from '../runs/oracle.ts';
import { ownJob } from '../runs/owner.ts';
import { engine, home, host, imageStore, lab, recipe, writeRange } from '../testing/harness.ts';

// This machine has no `sh`, and neither the engine's socket nor the owner's can be closed one way.

const CONTRACT = `set -e
echo "$(python3 -c 'print(6 * 7)') $IR_GUEST $(tr '\\0' '\\n' </proc/$$/environ | grep ^db-name=)" >made
"$IR_PUSH" made /srv/made --mode 600
head -c 3000000 /dev/urandom >big; "$IR_PUSH" big /tmp/big
"$IR_EXEC" -- cat /tmp/big | cmp - big
"$IR_EXEC" --script guest.sh 2>said || echo "$? $(cat said)" >>statuses
"$IR_PUSH" absent /x 2>/dev/null || echo $? >>statuses
"$IR_EXEC" -- yes | head -1 >>statuses
"$IR_PUSH" statuses /srv/statuses
tail -n +2 /proc/net/route >routes; "$IR_PUSH" routes /srv/routes`;

let job: Job;
let box: ReturnType<typeof guestAccess>;
const pipes: { close(): void }[] = [];

beforeAll(async () => {
  const toEngine = await likeNamedPipe(engine.address.replace('unix://', ''));
  vi.stubEnv('DOCKER_HOST', `unix://${toEngine.path}`);
  vi.stubEnv('PATH', mkdtempSync(join(home, 'path-')));
  const provisioning = [
    { recipe: 'file', vars: { file: '/srv/shipped', content: "it's €" } },
    { recipe: 'contract', vars: { 'db-name': 'a b' } },
  ];
  const path = writeRange(lab('windows', { hosts: [host('box', 'lab', { provisioning })] }), {
    ...recipe('contract', CONTRACT, { 'db-name': {} }),
    'recipes/contract/guest.sh': 'echo "on $(hostname)" >&2; exit 3',
  });
  expect((await (await ownJob({ path, mode: 'build' })).settled).run.failure).toBeNull();
  job = await ownJob({ path, mode: 'run' });
  expect((await job.settled).run.failure).toBeNull();
  const lease = await findLiveRun(job.summary.project);
  const toOwner = await likeNamedPipe(lease.socket);
  box = guestAccess({ ...lease, socket: toOwner.path }, { guest: 'box' });
  pipes.push(toEngine, toOwner);
});

afterAll(async () => {
  await job?.stop();
  for (const pipe of pipes) pipe.close();
  vi.unstubAllEnvs();
});

test('recipes build the guest from a container, by the same contract', async () => {
  const { stdout } = await exec(box, ['cat', 'made', 'statuses', 'shipped'], { cwd: '/srv' });
  expect(String(stdout).trim()).toBe("42 box db-name=a b\n3 on box\n2\ny\nit's €");
});

test('a build with no way out gives its recipes none', async () => {
  expect(String(await box.readFile('/srv/routes'))).toBe('');
});

test.for([
  ['echo why; exit 5', 60_000, { kind: 'exited', status: 5 }],
  ['echo why; setsid sleep 601 >/dev/null 2>&1 &', 60_000, { kind: 'left-children' }],
  ['echo why; setsid sleep 601 & "$IR_EXEC" -- sleep 601', 3000, { kind: 'expired' }],
] as const)(
  '`%s` is judged as on Linux, and leaves nothing',
  async ([script, budgetMs, outcome]) => {
    const { range } = job.running;
    const [workbench, guest] = [await range.workbench(), range.guest('box').channel];
    const folder = join(writeRange(lab('unused'), recipe('step', script)), 'recipes', 'step');
    const printed: Buffer[] = [];
    const spec = {
      recipe: await readRecipe(folder),
      guest,
      env: {},
      budgetMs,
      signal: new AbortController().signal,
      onOutput: (bytes) => printed.push(bytes),
    };
    expect(await runInWorkbench(workbench, spec)).toEqual(outcome);
    expect(String(Buffer.concat(printed))).toBe('why\n');
    const left = async (channel) =>
      String(
        (await exec(channel, channel.script('ps | grep "slee[p] 601"; ls -d /run/recipe-*')))
          .stdout,
      );
    await expect.poll(() => Promise.all([workbench, guest].map(left))).toEqual(['', '']);
  },
);

test.for([{}, { keepsBackground: true }, { user: 'nobody' }])(
  'a command answers after its input has ended, with %j',
  async (options) => {
    const bytes = randomBytes(3_000_000);
    const late = ['sh', '-c', 'cat; sleep 0.2; echo late >&2; exit 3'];
    for (const input of [bytes, Buffer.alloc(0)]) {
      const { rc, stdout, stderr } = await exec(box, late, { ...options, input });
      expect([rc, stdout.equals(input), String(stderr)]).toEqual([3, true, 'late\n']);
    }
  },
);

test('input arrives as it is written, and a command may leave it unread', async () => {
  const input = new PassThrough();
  const heard: string[] = [];
  const running = box.run(['cat'], { input }, (_, bytes) => void heard.push(String(bytes)));
  input.write('0\n');
  await expect.poll(() => heard.join('')).toBe('0\n');
  input.end('last');
  expect([(await running).rc, heard.join('')]).toEqual([0, '0\nlast']);
  const unread = await exec(box, ['echo', 'done'], { input: new PassThrough() });
  expect(String(unread.stdout)).toBe('done\n');
});

test('a file is written whole', async () => {
  const bytes = randomBytes(5_000_000);
  await box.writeFile('/srv/whole', bytes, { mode: '600' });
  expect((await box.readFile('/srv/whole')).equals(bytes)).toBe(true);
});

test("an image's set-up script is heard to its end", async () => {
  const run = { runId: job.summary.id, project: job.summary.project };
  const reporter = { signal: new AbortController().signal, emit() {} };
  const image = { name: 'late', tag: 'late', packages: [], setup: 'sleep 0.2; echo late; exit 7' };
  const { id } = await imageStore.find('tools');
  await expect(
    deriveImage(forRun(await connectEngine(), run), reporter, id, image),
  ).rejects.toMatchObject({
    message: expect.stringMatching(/status 7/),
    details: { log_tail: 'late\n' },
  });
});
