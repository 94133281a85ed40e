import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from './installation.ts';

test('every listed code is listed once, and used by the source', () => {
  const read = (file) => readFileSync(shippedPath(file), 'utf8');
  const codes = read('core/base/error-codes.ts').match(/(?<=\| )'[^']+'/g);
  const source = globSync('{core,app,main,renderer}/**/*.{ts,tsx}', { cwd: shippedPath() })
    .filter((file) => !/\.test\.|testing|error-codes/.test(file))
    .map(read)
    .join('\n');
  expect(codes.filter((code, at) => codes.indexOf(code) < at || !source.includes(code))).toEqual(
    [],
  );
});
