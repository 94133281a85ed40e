import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { KernelSession } from './kernel-session.ts';

function session() {
  const heard: string[] = [];
  const kernel = new KernelSession('containers', 2, {
    onEvent: ({ slot, payload }, { wall }) => {
      expect(Number.isFinite(wall)).toBe(true);
      heard.push(`event ${slot} ${payload}`);
    },
    onLoss: (slot, count) => heard.push(`loss ${slot} ${count}`),
    onSkip: () => heard.push('skip'),
  });
  return { heard, kernel };
}

test("what the kernel counted and we did not hear is a loss, in that guest's slot only", () => {
  const { heard, kernel } = session();
  const event = `event 01${'00'.repeat(47)}6c73`;
  for (const line of [event, 'reported 0 1', 'lost 0 0 3', 'lost 0 0 3', 'reported 2 1']) {
    kernel.hear(line);
  }
  for (const line of ['lost 1 0 4', 'event 01', '']) kernel.hear(line);
  expect(heard).toEqual(['event 1 ls', 'loss 1 3', 'loss 0 2', 'skip', 'loss 1 1', 'skip', 'skip']);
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
  const kind = fc.constantFrom('event', 'now', 'lost', 'reported', 'kernel', 'done');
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
