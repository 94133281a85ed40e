import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, globSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listTree } from '../../core/base/file-tree.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { readRecipe, recipeDigest } from '../../core/build/recipe-bundle.ts';
import { recipeShell } from '../../core/build/recipe-process.ts';
import { kernelRemedy } from '../../core/runtime/docker/engine/engine-host.ts';

function pretend(platform: string): void {
  const real = Object.getOwnPropertyDescriptor(process, 'platform');
  Object.defineProperty(process, 'platform', { value: platform });
  onTestFinished(() => void Object.defineProperty(process, 'platform', real));
}

/** As Windows reports them. */
function dropExecuteBits(folder: string): void {
  for (const path of globSync(join(folder, '**', '*')))
    if (statSync(path).isFile()) chmodSync(path, 0o666);
}

test('every shipped recipe has the digest on Windows that it has here', async () => {
  const copy = await scratchWith();
  cpSync(shippedPath('recipes'), copy, { recursive: true });
  const folders = globSync(join(copy, '*', 'recipe.yaml')).map(dirname);
  const digests = () => Promise.all(folders.map((each) => readRecipe(each).then(recipeDigest)));
  const here = await digests();
  expect(here.length).toBeGreaterThan(10);
  dropExecuteBits(copy);
  await expect(digests()).rejects.toThrow(/not executable/);
  pretend('win32');
  expect(await digests()).toEqual(here);
  expect(recipeShell()).toBeUndefined();
});

test('files from Windows go to a guest with modes that work there', async () => {
  const folder = await scratchWith({ 'bin/start': '#!/bin/sh', 'bin/tool': '\x7fELF', notes: '' });
  dropExecuteBits(folder);
  pretend('win32');
  const { entries } = await listTree(folder);
  expect(entries.map(({ path, stats }) => `${path} ${(stats.mode & 0o777).toString(8)}`)).toEqual([
    ' 755',
    'bin 755',
    'bin/start 755',
    'bin/tool 755',
    'notes 644',
  ]);
});

test('Windows finds a program by its .exe, and not in the working folder', async () => {
  const cwd = await scratchWith({
    'docker.exe': '',
    'ssh.exe': '',
    'bin/docker': '',
    'bin/docker.exe': '',
  });
  const script = `
    Object.defineProperty(process, 'platform', { value: 'win32' });
    const { findProgram } = require(${JSON.stringify(shippedPath('core', 'base', 'processes.ts'))});
    process.stdout.write(JSON.stringify(['docker', 'ssh'].map(findProgram)));`;
  const found = execFileSync(process.execPath, ['-e', script], {
    cwd,
    env: { PATH: join(cwd, 'bin') },
  });
  expect(JSON.parse(String(found))).toEqual([join(cwd, 'bin', 'docker.exe'), null]);
});

test.for([
  ['linux', 'unix:///s', '6.1.0', 'Debian', { fix: 'sudo modprobe -a veth' }],
  ['linux', 'ssh://far', '6.1.0', 'Debian', { advice: /modprobe.*engine's machine/ }],
  ['darwin', 'unix:///s', '6.8.0', 'Ubuntu', { advice: /modprobe.*engine's machine/ }],
  [
    'darwin',
    'unix:///s',
    '6.10.14-linuxkit',
    'Docker Desktop',
    { advice: /Update Docker Desktop/ },
  ],
  ['linux', 'unix:///s', '5.15.1-microsoft-standard-WSL2', 'Ubuntu', { advice: /wsl --update/ }],
] as const)('on %s, for %s with %s and %s, advice suits the machine', (row) => {
  const [platform, address, KernelVersion, OperatingSystem, { fix, advice }] = row;
  pretend(platform);
  const remedy = kernelRemedy({ address, info: { KernelVersion, OperatingSystem } }, 'veth');
  expect(remedy).toEqual(fix ? { fix } : { advice: expect.stringMatching(advice) });
});
