/** Arbitraries that damage a good input a little, which reaches further into a parser than noise does. */
import * as fc from 'fast-check';
import { StudioError } from '../errors.ts';

// As text, so that each use is a new object, and `__proto__` is an ordinary key.
const ODD_VALUES = [
  ...['null', 'true', '0', '-1', '1.5', '1e308', '9007199254740992'],
  ...['""', '"1"', '"constructor"', '"../x"', '"\\u0000"', '"\\ud800"', '"{{x}}"'],
  ...['[]', '{}', '[null]', '{"toString":1}', '[{"toString":1}]', '{"__proto__":1}'],
];

/** One of the samples, with some bytes changed and perhaps its end cut off. */
export function damagedBytes(samples: Buffer[], maxLength = 40): fc.Arbitrary<Buffer> {
  const edit = fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(0, 0x7f, 0xc0, 0xff), fc.nat(255)));
  return fc
    .tuple(
      fc.constantFrom(...samples),
      fc.array(edit, { maxLength, size: 'max' }),
      fc.option(fc.nat(), { freq: 2 }),
    )
    .map(([sample, edits, cut]) => {
      const bytes = Buffer.from(sample);
      for (const [at, value] of edits) bytes[at % bytes.length] = value;
      return bytes.subarray(0, cut === null ? undefined : cut % bytes.length);
    });
}

function placesIn(value: unknown): [Record<string, unknown>, string][] {
  if (typeof value !== 'object' || value === null) return [];
  const parent = value as Record<string, unknown>;
  return Object.keys(parent).flatMap((key) => [[parent, key], ...placesIn(parent[key])]);
}

/** The JSON of a sample, with one value replaced by something of the wrong kind. */
export function damagedJson(sample: unknown): fc.Arbitrary<string> {
  const count = placesIn(sample).length;
  return fc
    .noBias(fc.tuple(fc.nat(count - 1), fc.constantFrom(...ODD_VALUES)))
    .map(([place, odd]) => {
      const copy = JSON.parse(JSON.stringify(sample));
      const [parent, key] = placesIn(copy)[place] ?? [{}, ''];
      parent[key] = JSON.parse(odd);
      return JSON.stringify(copy);
    });
}

/** Fails unless `read` returns, or throws a coded error, for each input. */
export function expectCoded<T>(
  inputs: fc.Arbitrary<T>,
  numRuns: number,
  read: (input: T) => unknown,
): Promise<void> {
  const property = fc.asyncProperty(inputs, async (input) => {
    try {
      await read(input);
    } catch (error) {
      if (!(error instanceof StudioError)) throw error;
    }
  });
  return fc.assert(property, { seed: 7, numRuns });
}
