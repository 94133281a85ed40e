import { chmod, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { draftFile, windowCopyPath } from '../../base/state-paths.ts';
import { undo } from '../../model/edit/history.ts';
import { draftPath } from './draft-file.ts';
import { exchangeDraft, watchDraft } from './drafts.ts';
import { labWith } from './testing/windows.ts';
import { unsavedFiles } from './working-copy.ts';

const RANGE = 'range.yaml';
const FILES = { 'challenges.yaml': 'host: web\n', [RANGE]: 'name: web\nimage: debian\n' };

function change(copy, from, to, files = [RANGE]) {
  copy.edit(
    Object.fromEntries(files.map((file) => [file, copy.state.texts[file].replace(from, to)])),
  );
}

test('a save keeps an outside change that the window has not seen, and so does undo', async () => {
  const lab = await labWith(FILES);
  const copy = await lab.open();
  change(copy, 'web', 'www');
  await lab.write(RANGE, 'name: web\nimage: alpine\n');
  await copy.exchange({ saves: true });
  expect(await lab.read(RANGE)).toBe('name: www\nimage: alpine\n');
  copy.travel(undo);
  copy.travel(undo);
  expect(copy.state.texts[RANGE]).toBe('name: web\nimage: alpine\n');
});

test('a step whose lines were changed outside is skipped by undo', async () => {
  const lab = await labWith(FILES);
  const copy = await lab.open();
  change(copy, 'web', 'www');
  await copy.exchange({ saves: true });
  await lab.write(RANGE, 'name: site\nimage: debian\n');
  await copy.exchange();
  expect(copy.travel(undo)).toMatchObject({
    blockedIn: RANGE,
    texts: { [RANGE]: 'name: site\nimage: debian\n' },
  });
});

test.each([
  ['changed-on-disk', (lab) => lab.write(RANGE, 'name: site\nimage: debian\n')],
  ['read-only-file', (lab) => chmod(join(lab.folder, RANGE), 0o444)],
])('a rename whose save is refused as %s writes no file', async (code, hinder) => {
  const lab = await labWith(FILES);
  const copy = await lab.open();
  change(copy, 'web', 'www', Object.keys(FILES));
  await hinder(lab);
  expect((await copy.exchange({ saves: true })).refusal).toMatchObject({ code });
  expect(await lab.read('challenges.yaml')).toBe('host: web\n');
  expect(await readdir(lab.folder)).toEqual(Object.keys(FILES));
  expect(unsavedFiles((await lab.open()).state)).toHaveLength(2);
});

test("a second window shows the first one's edit, and not as one from last time", async () => {
  const lab = await labWith(FILES);
  const first = await lab.open();
  change(first, 'web', 'www');
  await first.exchange();
  expect((await lab.open()).state).toMatchObject({ texts: first.state.texts, isRecovered: false });
});

test('edits left by a studio that has ended are recovered, until they are kept', async () => {
  const lab = await labWith(FILES);
  const first = await lab.open();
  change(first, 'web', 'www');
  await first.exchange();
  const stored = JSON.parse(await readFile(draftPath(lab.definition), 'utf8'));
  stored.editedIn.started = 'long ago';
  await writeFile(draftPath(lab.definition), JSON.stringify(stored));
  const next = await lab.open();
  expect(next.state).toMatchObject({ texts: first.state.texts, isRecovered: true });
  expect((await next.exchange({ claims: true })).isRecovered).toBe(false);
});

test('a file deleted under unsaved edits is saved only once its author says so', async () => {
  const lab = await labWith(FILES);
  const copy = await lab.open();
  change(copy, 'web', 'www');
  await rm(lab.definition);
  const { refusal, conflicts } = await copy.exchange({ saves: true });
  expect(refusal.code).toBe('changed-on-disk');
  copy.resolve(conflicts[0].id, 'mine');
  await copy.exchange({ saves: true });
  expect(await lab.read(RANGE)).toBe('name: www\nimage: debian\n');
});

test.each([
  ['drafts-v1.json', () => windowCopyPath(`${sha256('/ranges/lab/range.yaml')}.json`)],
  ['drafts-v2.json', () => draftPath('/ranges/lab/range.yaml')],
])('%s opens whole, twice', async (fixture, pathOf) => {
  await labWith(FILES);
  await mkdir(dirname(draftFile('')), { recursive: true });
  await writeFile(pathOf(), await readFile(new URL(`fixtures/${fixture}`, import.meta.url)));
  for (const _ of [1, 2]) {
    expect(await exchangeDraft('/ranges/lab/range.yaml', { files: [], edits: [] })).toMatchObject({
      files: { [RANGE]: { text: '# unsaved\n' } },
      isRecovered: true,
    });
  }
});

test('the copies that version 1 kept for each window become one draft', async () => {
  const lab = await labWith(FILES);
  await mkdir(windowCopyPath(), { recursive: true });
  for (const text of ['name: www\nimage: debian\n', 'name: web\nimage: alpine\n']) {
    const files = { [RANGE]: { text, base: sha256(FILES[RANGE]) } };
    const name = `${sha256(lab.definition)}.${crypto.randomUUID()}.json`;
    await writeFile(windowCopyPath(name), JSON.stringify({ version: 1, files }));
  }
  expect((await lab.open()).state.texts[RANGE]).toBe('name: www\nimage: alpine\n');
});

test("a watch reports a file that appears, and another window's edit", async () => {
  const lab = await labWith(FILES);
  const copy = await lab.open();
  const changes = watchDraft(lab.definition, [RANGE, 'collectors.yaml']);
  await changes.next();
  await lab.write('collectors.yaml', '');
  expect((await changes.next()).done).toBe(false);
  change(copy, 'web', 'www');
  await copy.exchange();
  expect((await changes.next()).done).toBe(false);
  await changes.return();
});
