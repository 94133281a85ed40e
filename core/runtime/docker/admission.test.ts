import { expect, test } from 'vitest';
import { memoryClaimMb } from './admission.ts';

test("a run's claim counts QEMU's own memory, and never waits for more than there is", () => {
  const plan = { totals: { memory_mb: 1024 }, guests: [{ kind: 'vm' }, { kind: 'container' }] };
  const claimOn = (mb: number) => memoryClaimMb({ info: { MemTotal: mb * 2 ** 20 } }, plan);
  expect([claimOn(4096), claimOn(1200)]).toEqual([1024 + 448, 1200]);
});
