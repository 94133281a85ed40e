import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from '../../../core/base/installation.ts';
import { deleteNodes } from '../../../core/model/edit/node-operations.ts';
import { applyOperations } from '../../../core/model/edit/operation.ts';
import { analyse } from '../state/analysis.ts';
import { problemsAt } from './field-problems.ts';

test('an address that is left in three places is warned of once in the inspector', () => {
  const range = readFileSync(shippedPath('examples/enterprise/range.yaml'), 'utf8');
  const texts = { range, challenges: '', collectors: '', studio: '' };
  const edited = applyOperations(texts, [deleteNodes(['dmz'])]);
  const { problems } = analyse(edited, analyse(texts, undefined, true), true);
  const count = (listed) =>
    listed.filter(({ message }) => message === '10.60.10.10 was the address of "portal".').length;
  expect([count(problems), count(problemsAt(problems, 'range', []))]).toEqual([3, 1]);
});
