import { spawnSync } from 'node:child_process';
import { existsSync, globSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from '../core/base/installation.ts';
import { testTool } from '../core/storage/record/testing/seaweed.ts';

const actionlint = testTool('actionlint');

test.skipIf(!existsSync(actionlint))('actionlint finds nothing wrong in the workflows', () => {
  const workflows = globSync(shippedPath('.github', 'workflows', '*.yml'));
  expect(workflows).not.toEqual([]);
  const { status, stdout, stderr } = spawnSync(actionlint, workflows, { encoding: 'utf8' });
  expect([status, stdout + stderr]).toEqual([0, '']);
});
