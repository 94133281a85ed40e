import { expect, test } from 'vitest';
import { shippedSteps } from '../../storage/range/steps.ts';
import { parseStudioFile } from '../definition/studio-file.ts';
import { validateChallenges, validateRange } from '../definition/validate.ts';
import { planProblems } from '../plan/realizable.ts';
import { composePath, SIZE_LIMITS } from './compose-path.ts';
import { generateRange } from './generate.ts';
import { Random } from './random.ts';
import { sketch } from './testing/draw.ts';
import { PROVEN_SAMPLES } from './testing/samples.ts';

const library = await shippedSteps();
const SIZE = { segments: 2, steps: 4 };

test('200 generated ranges are valid, and each path is reachable with no shortcut', () => {
  const random = new Random('sizes');
  for (let seed = 0; seed < 200; seed++) {
    // Most are small, to keep this quick.
    const steps = random.between(1, seed % 20 === 0 ? SIZE_LIMITS.steps : 4);
    const segments = random.between(1, Math.min(steps, SIZE_LIMITS.segments));
    const { files } = generateRange(library, seed, { segments, steps });
    const { range, issues } = validateRange(files['range.yaml']);
    const challenges = validateChallenges(files['challenges.yaml'], range);
    const studio = parseStudioFile(files['range.studio.yaml'], range);
    const path = sketch(library, files).check();
    const faults = path.filter(({ broken, shortcut }) => broken || shortcut);
    expect(
      [issues, challenges.issues, studio.issues, planProblems(range), faults].flat(),
      `seed ${seed}`,
    ).toEqual([]);
    const crossed = path.map(
      ({ to }) => range.hosts.find(({ name }) => name === to).interfaces[0].network,
    );
    expect([path.length, new Set(crossed).size], `seed ${seed}`).toEqual([steps, segments]);
    expect(range.hosts.length).toBeGreaterThan(new Set(path.map(({ to }) => to)).size);
  }
}, 300_000);

test('every size within the limits has a path', () => {
  for (let segments = 1; segments <= SIZE_LIMITS.segments; segments++)
    for (let steps = segments; steps <= SIZE_LIMITS.steps; steps++)
      expect(composePath(library, { segments, steps }, new Random('any'))).toHaveLength(steps);
});

test('a seed always gives the same files, and another gives other names, addresses and passwords', () => {
  const [one, again, other] = [7, 7, 8].map((seed) => generateRange(library, seed, SIZE));
  expect(again).toEqual(one);
  const particulars = [
    one.name,
    ...one.steps.map(({ password }) => password),
    ...one.files['range.yaml'].match(/10\.\d+\.\d+\./g),
  ];
  expect(particulars.filter((text) => other.files['range.yaml'].includes(text))).toEqual([]);
});

test('the ranges that the slow suite proves use every step', () => {
  const used = PROVEN_SAMPLES.flatMap(({ seed, size }) => generateRange(library, seed, size).steps);
  expect([...new Set(used.map(({ step }) => step))].sort()).toEqual(
    library.map(({ name }) => name),
  );
}, 60_000);

test.each([
  [{ segments: 0, steps: 4 }, 'with 0 segments'],
  [{ segments: 2, steps: 13 }, 'with 13 steps'],
  [{ segments: 4, steps: 3 }, 'cannot cross 4 segments'],
])('%o is refused', (size, words) => {
  expect(() => generateRange(library, 1, size)).toThrow(words);
});
