import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { scratchWith } from '../core/base/testing/scratch.ts';
import { fitInto, readBackground, readWindowState } from './window-state.ts';

const laptop = { x: 0, y: 25, width: 1280, height: 775 };

test('reads the first stored format', async () => {
  const stored = await readFile(new URL('fixtures/window-v1.json', import.meta.url), 'utf8');
  await scratchWith({ 'state/window.json': stored });
  expect(readWindowState()).toMatchObject({
    bounds: { x: 120, height: 800 },
    maximized: true,
  });
});

test.each(['', '{"version":1', '{"version":2}', '{"version":1,"bounds":{"x":1e99}}'])(
  'a state of %j is no state',
  async (text) => {
    await scratchWith({ 'state/window.json': text });
    expect(readWindowState()).toBeUndefined();
  },
);

test.each([
  [
    'that fits stays',
    { x: 50, y: 60, width: 1000, height: 600 },
    { x: 50, y: 60, width: 1000, height: 600 },
  ],
  [
    'from an unplugged screen comes back',
    { x: -2000, y: 900, width: 1000, height: 600 },
    { x: 0, y: 200, width: 1000, height: 600 },
  ],
  ['too large shrinks', { x: 300, y: 0, width: 3000, height: 2000 }, laptop],
  [
    'of no size grows',
    { x: 0, y: 25, width: 0, height: -4 },
    { x: 0, y: 25, width: 900, height: 560 },
  ],
])('a window %s', (_, bounds, expected) => {
  expect(fitInto(laptop, bounds)).toEqual(expected);
});

test.each([
  ['{"theme":"dark"}', false, 'dark'],
  ['{"theme":"light"}', true, 'light'],
  ['{"theme":"system"}', true, 'dark'],
  ['null', false, 'light'],
])('preferences of %s open the window in the page’s colour', async (text, systemIsDark, theme) => {
  await scratchWith({ 'state/preferences.json': text });
  const tokens = await readFile(new URL('../renderer/theme/tokens.css', import.meta.url), 'utf8');
  expect(tokens).toContain(`color-scheme: ${theme};\n  --bg: ${readBackground(systemIsDark)};`);
});
