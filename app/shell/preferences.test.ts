import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { Uploads } from '../uploads/uploads.ts';
import { changePreferences, readPreferences } from './preferences.ts';

const stored = (text) => scratchWith({ 'state/preferences.json': text });
const open = (path) => changePreferences({ opened: { kind: 'range', path } });

test('reads version 1', async () => {
  const text = await readFile(new URL('fixtures/preferences-v1.json', import.meta.url), 'utf8');
  await stored(text);
  expect(await readPreferences()).toEqual(JSON.parse(text));
});

test('a torn file gives the defaults', async () => {
  await stored('{"theme": "da');
  expect(await readPreferences()).toEqual({
    version: 1,
    theme: 'system',
    layouts: {},
    recents: [],
  });
});

test('a file that no longer parses is kept aside by the next change', async () => {
  const home = await stored('{"theme": "dark",}');
  await open('/a');
  expect(await readFile(`${home}/state/preferences.json.damaged`, 'utf8')).toBe(
    '{"theme": "dark",}',
  );
});

test('a byte-order mark changes nothing', async () => {
  await stored('\ufeff{"theme": "dark"}');
  expect((await readPreferences()).theme).toBe('dark');
});

test('a damaged field falls back alone, and a change keeps keys it does not know', async () => {
  await stored('{"version": 2, "theme": "dark", "recents": 7, "zoom": 3}');
  await open('/a');
  expect(await readPreferences()).toMatchObject({
    version: 2,
    theme: 'dark',
    zoom: 3,
    recents: [{ path: '/a' }],
  });
});

test('changes made at once all count, and recent items are unique and bounded', async () => {
  await scratchWith();
  const paths = Array.from({ length: 22 }, (_, index) => `/range-${index}`);
  await Promise.all([changePreferences({ theme: 'light' }), ...[...paths, '/range-5'].map(open)]);
  const { theme, recents } = await changePreferences({ forget: '/range-21' });
  expect(theme).toBe('light');
  expect(recents.slice(0, 2).map(({ path }) => path)).toEqual(['/range-5', '/range-20']);
  expect(new Set(recents.map(({ path }) => path)).size).toBe(19);
});

test('an upload is not remembered, since it ends with the server', async () => {
  await scratchWith();
  const uploads = new Uploads();
  const { recents } = await open((await uploads.begin()).folder);
  await uploads.discardAll();
  expect(recents).toEqual([]);
});
