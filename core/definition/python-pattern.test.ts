import { expect, test } from 'vitest';
import { compilePythonPattern } from './python-pattern.ts';

test.each([
  ['(?i)failed (password)', 1, 'FAILED Password', 'failed key'],
  ['(?P<word>a+)-(?P=word)', 1, 'aa-aa', 'a-b'],
  ['\\Aab\\Z', 0, 'ab', 'ab\n'],
  ['(?x) a \\  b  # (not a group\n c', 0, 'a bc', 'abc'],
  ['[]()]{,2}+x(?#note)', 0, '](x', ']'],
  ['(?s)(?:a.)(?>b)(?<!c)\\(', 0, 'a\nb(', 'a\nb'],
])('%j is read as Python reads it', (pattern, groups, matching, other) => {
  const compiled = compilePythonPattern(pattern);
  expect(compiled.groups).toBe(groups);
  expect([compiled.regex.test(matching), compiled.regex.test(other)]).toEqual([true, false]);
});

test.each(['(', '[]', 'a**', '(?<n>a)', 'a(?i)', '\\p{L}', '(a)\\2', '[z-a]', 'a\\'])(
  '%j is refused, as in Python',
  (pattern) => {
    expect(compilePythonPattern(pattern)).toEqual({ error: expect.any(String) });
  },
);
