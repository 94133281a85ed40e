/** Installs from git, which fetches the locked packages and builds. It sees only what is committed. */
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { home } from '../app/testing/harness.ts';
import { shippedPath } from '../core/base/installation.ts';
import { asUser } from './testing/installed.ts';

const url = `git+${pathToFileURL(shippedPath())}`;
const folder = join(home, 'project');
const example = join(folder, 'node_modules', 'range-studio', 'examples', 'dmz-pivot');
const bin = join(folder, 'node_modules', '.bin', 'range-studio');
const studio = (...args) => asUser(folder, bin, ...args);

test('installed from a git URL, it runs the demo', async () => {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  await asUser(folder, 'npm', 'install', '--no-audit', url);
  const modules = readdirSync(join(folder, 'node_modules')).filter((name) => name[0] !== '.');
  expect(modules).toEqual(['range-studio', 'zod']);
  expect(await studio('demo')).toMatch(/Coastal Birds.*intact.*complete.*anchored/s);
});

test('dmz-pivot, as the demo built it: its reference chain scores 1, and a forged one 0', async () => {
  for (const [chain, score] of [
    ['reference', 1],
    ['forged', 0],
  ]) {
    const script = join(example, 'checks', 'pivot', `${chain}.sh`);
    const run = JSON.parse(
      await studio('run', example, '--challenge', 'pivot', '--script', script, '--json'),
    );
    expect(run).toMatchObject({ score, validity: 'valid', submissions: 3 });
    expect(run.goals['db-shell'].packet?.src).toBe(score ? '10.80.20.10' : undefined);
    expect(Object.keys(run.binding.seals)).toEqual(['driver', 'host']);
  }
});
