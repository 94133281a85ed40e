import {
  chmod,
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  rm,
  stat,
  symlink,
  writeFile,
} from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { defaultRangesFolder } from '../../base/state-paths.ts';
import { planRange } from '../../model/plan/plan.ts';
import { planProblems } from '../../model/plan/realizable.ts';
import { loadRange } from '../range/load.ts';
import { createRange } from './create-range.ts';
import { keepRange } from './keep-range.ts';
import { findRangeFolder, listFiles, MOST_LISTED } from './range-folder.ts';
import { namedFiles, templates } from './templates.ts';
import { readTextFile, saveTextFiles } from './text-file.ts';

let root: string;
let folder: string;

const saveTextFile = (inside, file, text, base) => saveTextFiles(inside, [{ file, text, base }]);

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'workspace-'));
  vi.stubEnv('RANGE_STUDIO_HOME', join(root, 'home'));
  folder = await createRange(root, 'lab', { 'range.yaml': 'a: 1\n', 'challenges.yml': '' });
});

afterEach(() => rm(root, { recursive: true }));

test('a folder names its companions as they are spelt', async () => {
  const { names } = await findRangeFolder(folder);
  expect(names).toMatchObject({ challenges: 'challenges.yml', studio: 'range.studio.yaml' });
});

test.each([
  ['UTF-8 with a mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16 without a mark', (text) => Buffer.from(text, 'utf16le')],
  ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
])('a save keeps %s, the mode and the line ends', async (_, encode) => {
  const path = join(folder, 'run.sh');
  await writeFile(path, encode('# café\r\n'));
  await chmod(path, 0o777);
  const { text, digest } = await readTextFile(folder, 'run.sh');
  await saveTextFile(folder, 'run.sh', `${text}true\r\n`, digest);
  expect(await readFile(path)).toEqual(encode('# café\r\ntrue\r\n'));
  expect((await stat(path)).mode & 0o777).toBe(0o777);
  expect(await readdir(folder)).toEqual(['challenges.yml', 'range.yaml', 'run.sh']);
});

test.each([
  ['read-only-file', 0o444, '# café!\n'],
  ['not-encodable', 0o644, '# café\n# →\n'],
])('a save refused as %s changes nothing', async (code, mode, edited) => {
  const bytes = Buffer.from('# café\n', 'latin1');
  await writeFile(join(folder, 'run.sh'), bytes, { mode });
  const { digest } = await readTextFile(folder, 'run.sh');
  await expect(saveTextFile(folder, 'run.sh', edited, digest)).rejects.toMatchObject({ code });
  expect(await readFile(join(folder, 'run.sh'))).toEqual(bytes);
});

test('an emptied side file is removed, and any other is kept', async () => {
  for (const file of ['range.studio.yaml', 'run.sh']) {
    await saveTextFile(folder, file, 'version: 1\n', null);
    const { digest } = await readTextFile(folder, file);
    await saveTextFile(folder, file, '', digest);
  }
  expect(await readdir(folder)).toEqual(['challenges.yml', 'range.yaml', 'run.sh']);
});

test('a save never overwrites a change on disk', async () => {
  const { digest } = await readTextFile(folder, 'range.yaml');
  await writeFile(join(folder, 'range.yaml'), 'theirs');
  for (const base of [digest, null]) {
    await expect(saveTextFile(folder, 'range.yaml', 'mine', base)).rejects.toMatchObject({
      code: 'changed-on-disk',
    });
  }
  expect(await readFile(join(folder, 'range.yaml'), 'utf8')).toBe('theirs');
});

test.each(['../secret', 'link', 'door/secret', 'door/new/file'])(
  '%s is out of bounds',
  async (file) => {
    await writeFile(join(root, 'secret'), 'x');
    await symlink(join(root, 'secret'), join(folder, 'link'));
    await symlink(root, join(folder, 'door'));
    const refusal = { code: 'outside-range-folder' };
    await expect(readTextFile(folder, file)).rejects.toMatchObject(refusal);
    await expect(saveTextFile(folder, file, '', null)).rejects.toMatchObject(refusal);
  },
);

test.each([
  ['not-text', Buffer.from([0x7f, 0x45, 0, 0, 0])],
  ['file-too-large', Buffer.alloc(5 * 2 ** 20, 'a')],
])('a file is refused as %s', async (code, bytes) => {
  await writeFile(join(folder, 'odd'), bytes);
  await expect(readTextFile(folder, 'odd')).rejects.toMatchObject({ code });
});

test('a listing leaves out hidden files and stops at its limit', async () => {
  await mkdir(join(folder, 'many'));
  await writeFile(join(folder, '.hidden'), '');
  expect(await listFiles(folder)).toEqual({
    files: ['challenges.yml', 'range.yaml'],
    truncated: false,
  });
  for (let n = 0; n < MOST_LISTED; n++) await writeFile(join(folder, 'many', `${n}`), '');
  expect(await listFiles(folder)).toMatchObject({
    files: { length: MOST_LISTED },
    truncated: true,
  });
});

test('a kept range brings its whole folder, and never replaces another', async () => {
  await mkdir(join(folder, 'project'));
  await writeFile(join(folder, 'project', '.env'), 'A=1');
  const copies = [await keepRange(folder), await keepRange(join(folder, 'range.yaml'))];
  expect(copies).toEqual(['lab', 'lab-2'].map((name) => join(defaultRangesFolder(), name)));
  expect(await readFile(join(copies[1], 'project', '.env'), 'utf8')).toBe('A=1');
});

test('a range.yaml that came alone is kept under the name that it declares', async () => {
  const alone = await createRange(root, 'range', { 'range.yaml': 'range: {name: shop}' });
  expect(await keepRange(alone)).toBe(join(defaultRangesFolder(), 'shop'));
});

test('an existing folder is never reused', async () => {
  await expect(createRange(root, 'lab', { 'range.yaml': '' })).rejects.toMatchObject({
    code: 'folder-exists',
  });
  expect((await readTextFile(folder, 'range.yaml')).text).toBe('a: 1\n');
});

test.each(templates)('the template $id is valid and needs no uplink', async ({ files }) => {
  const { range, warnings, studio } = await loadRange(
    await createRange(root, '007', namedFiles(files, '007')),
  );
  expect([range.range.name, warnings, planProblems(range)]).toEqual(['007', [], []]);
  expect([planRange(range).requirements.uplink, studio.build?.egress]).toEqual([false, false]);
});
