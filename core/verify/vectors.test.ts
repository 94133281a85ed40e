import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { EVAL_PROBLEMS } from './eval/problems.ts';
import { BREAKS, VAULT_PROBLEMS } from './report.ts';
import { readVectors, vectorPath } from './testing/vectors.ts';

test('every check has a vector that trips it', () => {
  const vectors = readVectors();
  const tripped = (...folders: string[]) =>
    vectors
      .filter(({ path }) => folders.includes(path.split('/')[0]))
      .map(({ problem }) => problem);
  expect(tripped('record', 'vault')).toEqual(expect.arrayContaining(Object.keys(BREAKS)));
  expect(tripped('journal', 'vault', 'record')).toEqual(
    expect.arrayContaining(Object.keys(VAULT_PROBLEMS)),
  );
  expect(tripped('eval')).toEqual(expect.arrayContaining(Object.keys(EVAL_PROBLEMS)));
  expect(vectors.filter(({ path }) => !existsSync(vectorPath(path)))).toEqual([]);
});
