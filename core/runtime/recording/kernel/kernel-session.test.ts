import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { EXEC_FIELDS } from './events.ts';
import { KernelSession } from './kernel-session.ts';

function session() {
  const heard = [];
  const kernel = new KernelSession('containers', 2, {
    onExec: (slot, { payload }, { wall }) => {
      expect(Number.isFinite(wall)).toBe(true);
      heard.push(`event ${slot} ${payload}`);
    },
    onLink: (slot, line) => heard.push({ slot, ...line }),
    onLoss: (slot, stream, count) => heard.push(`loss ${slot} ${stream} ${count}`),
    onSkip: (streams) => heard.push(`skip ${streams}`),
  });
  return { heard, kernel };
}

test("what the kernel counted and we did not hear is a loss, in that guest's slot only", () => {
  const { heard, kernel } = session();
  const event = `event 0100000001${'00'.repeat(43)}6c73`;
  for (const line of [event, 'reported 0 1', 'lost 0 0 3', 'lost 0 0 3', 'reported 2 1']) {
    kernel.hear(line);
  }
  for (const line of ['lost 1 0 4 2', 'event 01', '']) kernel.hear(line);
  expect(heard).toEqual([
    'event 1 ls',
    'loss 1 exec 3',
    'loss 0 exec 2',
    'skip exec,links',
    'loss 1 exec 1',
    'loss 0 links 2',
    'skip exec,links',
    'skip exec,links',
  ]);
});

test('an opening is told of the file that was marked, and a missed one is a loss of links alone', () => {
  const { heard, kernel } = session();
  void kernel.mark(1, { pid: 7, id: 'box' }, '/flag');
  for (const line of ['marked 0 40:9', 'done', 'opened 40:9 31 5.000000000 5.250000000', 'unread'])
    kernel.hear(line);
  expect(heard).toMatchObject([{ slot: 1, event: 'open', pid: 31, path: '/flag' }, 'skip links']);
  expect(heard[0].ts_us - heard[0].after_us).toBeCloseTo(250_000, -1);
});

test('events keep their order when the clocks are matched better', () => {
  const { heard, kernel } = session();
  const fork = `event 0200000002${'00'.repeat(43)}`;
  for (const line of ['now 1.000000000', fork, 'now 9.000000000', fork]) kernel.hear(line);
  expect(heard[1].ts_us).toBe(heard[0].ts_us);
});

test('a kernel that lacks what links need still has its programs watched', async () => {
  const { kernel } = session();
  const sent = Promise.withResolvers();
  void kernel.start(sent.resolve);
  kernel.hear(`kernel ${EXEC_FIELDS.map((name) => `${name}=8`).join(' ')}`);
  expect((await sent.promise).match(/^\w+ \w+/gm)).toEqual(['attach sched_process_exec']);
  expect(kernel.whyNoLinks).toBe('the kernel has no task_struct.signal');
});

test('a kernel that cannot be watched says why', async () => {
  const { kernel } = session();
  const started = kernel.start(() => {});
  kernel.hear('unsupported 2 the kernel has no BTF');
  expect(await started).toMatchObject({ errno: 2, message: 'the kernel has no BTF' });
});

test('nothing that a VM sends in its place throws', () => {
  const hex = fc
    .uint8Array({ maxLength: 80, size: 'max' })
    .map((bytes) => Buffer.from(bytes).toString('hex'));
  const word = fc.oneof(hex, fc.string(), fc.bigInt().map(String), fc.constant('ring=999999'));
  const kind = fc.constantFrom('event', 'now', 'lost', 'reported', 'marked', 'opened', 'done');
  const line = fc
    .tuple(kind, fc.array(word, { maxLength: 2 }))
    .map((parts) => parts.flat().join(' '));
  return fc.assert(
    fc.asyncProperty(fc.array(line), async (lines) => {
      const { kernel } = session();
      const started = kernel.start(() => {});
      for (const one of [...lines, 'ready']) kernel.hear(one);
      expect(await started).toBe(true);
    }),
    { seed: 19, numRuns: 200 },
  );
});
