import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { tryLock, withLock } from './lock.ts';

test('one holder at a time, and a dead holder holds nothing', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // Our own id with another start time: a process that died, and whose id was used again.
  writeFileSync(join(folder, `${process.pid}-1-0`), '');
  const steps = [];
  const hold = async () => {
    steps.push('in');
    await yieldToOthers();
    expect(await tryLock(folder)).toBeUndefined();
    steps.push('out');
  };
  await Promise.all(Array.from({ length: 5 }, () => withLock(folder, hold)));
  expect(steps.join(' ')).toBe(Array(5).fill('in out').join(' '));
});
