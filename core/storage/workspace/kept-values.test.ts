import { cp } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { keptValuePath } from '../../base/state-paths.ts';
import { exchangeKeptValues } from './kept-values.ts';
import { labWith } from './testing/windows.ts';

const edit = (from, to) => [
  { id: crypto.randomUUID(), changes: { note: { from, to } }, settles: [] },
];

test('a stored value is read, and cleared only by a window that has seen it', async () => {
  await labWith({});
  const fixture = new URL('fixtures/kept-value-v2.json', import.meta.url);
  await cp(fixture, keptValuePath(`${sha256('note')}.json`));
  expect(await exchangeKeptValues(edit('older', ''))).toEqual({ note: 'typed' });
  expect(await exchangeKeptValues(edit('typed', 'typed on'))).toEqual({ note: 'typed on' });
  expect(await exchangeKeptValues(edit('typed on', ''))).toEqual({});
});
