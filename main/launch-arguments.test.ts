import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { pathArgument } from './launch-arguments.ts';

test.each([
  [['app', '--no-sandbox'], false, undefined],
  [['electron', 'main.cjs'], true, undefined],
  [['electron', 'main.cjs', '--flag', 'lab'], true, resolve('lab')],
  [['app', 'file:///srv/caf%C3%A9%20lab/range.yaml'], false, '/srv/café lab/range.yaml'],
  [['app', 'file://elsewhere/a.cast'], false, resolve('file://elsewhere/a.cast')],
])('%j', (argv, isUnpackaged, expected) => {
  expect(pathArgument(argv, isUnpackaged)).toBe(expected);
});
