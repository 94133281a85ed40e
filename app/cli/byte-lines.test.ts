import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteLines } from './byte-lines.ts';

test('text, counts and times come out as JavaScript writes them', () => {
  const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('é'.repeat(100_000)));
  const microseconds = fc.oneof(fc.nat(2e6), fc.integer({ min: 0, max: 4e15 }));
  const property = fc.property(text, fc.maxSafeNat(), microseconds, (words, count, elapsed) => {
    const seconds = elapsed / 1e6;
    const lines = new ByteLines().text(words).count(count).text(' ').seconds(seconds);
    expect(String(lines.text(' ').seconds(seconds).trimZeros().take())).toBe(
      `${words}${count} ${seconds.toFixed(6)} ${seconds}`,
    );
  });
  return fc.assert(property, { seed: 7, numRuns: 300 });
});
