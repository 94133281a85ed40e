import { expect, test } from 'vitest';
import { formatBytes, formatCount, formatDuration } from './quantities.ts';

test('a size or a duration that rounds up takes the next unit', () => {
  expect([0, 999, 999_499, 999_500, 9_950_000].map(formatBytes)).toEqual([
    '0 B',
    '999 B',
    '999 kB',
    '1.0 MB',
    '10 MB',
  ]);
  expect([0.34, 0.9996, 59.96, 7800].map(formatDuration)).toEqual([
    '340 ms',
    '1.0 s',
    '1m 00s',
    '2h 10m',
  ]);
});

test('a count is grouped, and its noun agrees', () => {
  expect([0, 1, 1_234_567].map((count) => formatCount(count, 'entry', 'entries'))).toEqual([
    '0 entries',
    '1 entry',
    '1,234,567 entries',
  ]);
});
