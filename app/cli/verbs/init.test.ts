import { spawnSync } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shippedPath } from '../../../core/base/installation.ts';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';
import { scratchWith } from '../../../core/base/testing/scratch.ts';
import { copyToRangesFolder } from '../../../core/build/copy-example.ts';
import { trustedFolders } from '../../../core/build/trust.ts';
import { planRange } from '../../../core/model/plan/plan.ts';
import { loadRange } from '../../../core/storage/range/load.ts';
import { initRange, startingPoints } from '../../../core/storage/workspace/init-range.ts';

/** A folder of files that the home's cache is not written into. */
async function outsideHome(files: Record<string, string>): Promise<string> {
  const folder = await scratchWith(files);
  await scratchWith();
  return folder;
}

test('every template and example gives a valid range under its new name', async () => {
  const scratch = await scratchWith();
  const ids = (await startingPoints()).map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining(['starter', 'dmz-pivot', 'watched-office']));
  for (const template of ids) {
    const { folder } = await initRange(join(scratch, template), { template, name: 'mine' });
    expect((await loadRange(folder)).range.range.name).toBe('mine');
  }
  expect(await readdir(join(scratch, 'watched-office', 'activities'))).toContain('health-check.sh');
});

test.each([
  ['Café Lab (2)', 'cafe-lab-2'],
  ['_true', 'true'],
  ['2026', '2026'],
  ['演習', 'my-range'],
  ['x'.repeat(90), 'x'.repeat(47)],
])('the folder %s names the range %s', async (folder, name) => {
  const made = await initRange(join(await scratchWith(), folder));
  expect((await loadRange(made.folder)).range.range.name).toBe(name);
});

test.each([
  ['range.yml', '.', {}, 'output-exists'],
  ['range.studio.yaml', '.', {}, 'output-exists'],
  ['activities', '.', { template: 'watched-office' }, 'output-exists'],
  ['file', 'file', {}, 'output-exists'],
  ['file', 'file/lab', {}, 'output-exists'],
  ['file', 'lab', { template: '../docs' }, 'unknown-template'],
  ['file', 'lab', { name: 'Not A Name' }, 'invalid-name'],
])('beside %s, init %s %j is %s and changes nothing', async (file, path, options, code) => {
  const scratch = await outsideHome({ [file]: 'mine' });
  await expect(initRange(join(scratch, path), options)).rejects.toMatchObject({ code });
  expect(await readdir(scratch)).toEqual([file]);
  expect(await readFile(join(scratch, file), 'utf8')).toBe('mine');
});

test('a second copy of an example gets a folder of its own', async () => {
  await scratchWith();
  expect(await copyToRangesFolder('dmz-pivot')).toMatch(/my-dmz-pivot$/);
  expect(await copyToRangesFolder('dmz-pivot')).toMatch(/my-dmz-pivot-2$/);
  expect(await trustedFolders()).toHaveLength(2);
});

test('a copy of an example has its plan, and so shares its build', async () => {
  await scratchWith();
  const planned = async (folder) => planRange((await loadRange(folder)).range).range;
  expect(await planned(await copyToRangesFolder('dmz-pivot'))).toEqual(
    await planned(shippedPath('examples/dmz-pivot')),
  );
});

test('the verb fills the current folder, beside what is there', async () => {
  const cwd = await outsideHome({ 'notes.md': '' });
  const args = [CLI_SCRIPT, 'init', '--name', 'lab', '--json'];
  const { stdout } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
  expect(JSON.parse(stdout)).toMatchObject({
    name: 'lab',
    files: ['range.studio.yaml', 'range.yaml'],
  });
  expect(await readdir(cwd)).toEqual(['notes.md', 'range.studio.yaml', 'range.yaml']);
});
