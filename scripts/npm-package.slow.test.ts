/** Installs from git, which fetches the locked packages and builds. It sees only what is committed. */
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { home } from '../app/testing/harness.ts';
import { shippedPath } from '../core/base/installation.ts';
import { asUser } from './testing/installed.ts';

const url = `git+${pathToFileURL(shippedPath())}`;

test('installed from a git URL, it runs the demo', async () => {
  const folder = join(home, 'project');
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  await asUser(folder, 'npm', 'install', '--no-audit', url);
  const modules = readdirSync(join(folder, 'node_modules')).filter((name) => name[0] !== '.');
  expect(modules).toEqual(['range-studio', 'zod']);
  const bin = join(folder, 'node_modules', '.bin', 'range-studio');
  expect(await asUser(folder, bin, 'demo')).toMatch(/Coastal Birds.*intact.*complete.*anchored/s);
});
