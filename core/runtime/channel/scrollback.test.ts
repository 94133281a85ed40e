import { expect, test } from 'vitest';
import { SCROLLBACK_CHARACTERS, SCROLLBACK_LINES, Scrollback } from './scrollback.ts';

test('as many wide lines are kept as a window keeps, and not many more', () => {
  const lines = Array.from({ length: 30_000 }, (_, index) => `${index} ${'x'.repeat(120)}\r\n`);
  const scrollback = new Scrollback();
  for (const line of lines) scrollback.add(line);
  expect(scrollback.text.endsWith(lines.slice(-SCROLLBACK_LINES - 100).join(''))).toBe(true);
  expect(scrollback.text.split('\n').length).toBeLessThan(1.2 * SCROLLBACK_LINES);
});

test('output with no line ends is bounded too', () => {
  const scrollback = new Scrollback();
  for (let count = 0; count < 100; count++) scrollback.add(`${'x'.repeat(65_000)}${count}`);
  expect(scrollback.text.length).toBeLessThanOrEqual(SCROLLBACK_CHARACTERS);
  expect(scrollback.text.slice(-3)).toBe('x99');
});
