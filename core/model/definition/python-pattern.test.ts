import { execFileSync } from 'node:child_process';
import { existsSync, globSync } from 'node:fs';
import { dirname } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadRange } from '../../storage/range/load.ts';
import { compilePythonPattern } from './python-pattern.ts';
import { CORPUS } from './testing/samples.ts';

const PYTHON = `
import json, re, sys
patterns, texts, multiline = json.load(sys.stdin.buffer)
def search(regex, text):
    match = regex.search(text.encode('latin-1'))
    group = match and regex.groups and match.group(1)
    return match and [*match.span(), group.decode('latin-1') if isinstance(group, bytes) else None]
def attempt(pattern):
    try:
        regex = re.compile(pattern.encode(), re.M if multiline else 0)
    except re.error:
        return 'refused'
    return [search(regex, text) for text in texts]
print(json.dumps([attempt(pattern) for pattern in patterns]))`;

/** Requires the same refusals, spans and first groups as Python's. Texts have one character a byte. */
function expectAsPython(patterns: string[], texts: string[], multiline = false) {
  const input = JSON.stringify([patterns, texts, multiline]);
  const printed = execFileSync('python3', ['-W', 'ignore', '-c', PYTHON], {
    input,
    maxBuffer: 1e8,
  });
  const theirs = JSON.parse(printed.toString());
  for (const [index, pattern] of patterns.entries()) {
    const { regex } = compilePythonPattern(pattern, { multiline });
    const ours = texts
      .map((text) => regex?.exec(text))
      .map(
        (match) => match && [match.index, match.index + match[0].length, match.groups?.g1 ?? null],
      );
    expect(regex ? ours : 'refused', pattern).toEqual(theirs[index]);
  }
  return theirs.flat();
}

const TEXTS = [
  ...[
    'FAILED Password',
    'aa-aa',
    'aA-Aa',
    'ab',
    'ab\n',
    'a\r\nb\n\n',
    'a bc',
    '](x',
    'a\nb(',
    'aaab',
  ],
  ...['\xc3\xa9 \xe3\xa9', '\xa0\x85\x1c\x0b', 'B{a}1_2', 'a{,}', '-^\\\b\x07\0'],
];

test.each([false, true])(
  'chosen patterns are read as Python reads them (multiline: %s)',
  (multiline) => {
    const patterns = [
      ...[
        '(?i)failed (password)',
        '(?P<word>a+)-(?P=word)',
        '(?i)(aa)-\\1',
        '\\Aab\\Z',
        '^b$',
        'a$',
      ],
      ...[
        '(?x) a \\  b  # (not a group\n c',
        '[]()]{,2}+x(?#note)',
        '(?s)(?:a.)(?>b)(?<!c)\\(',
        'a.+',
      ],
      ...[
        '(?>a+)ab',
        'a*+(b)',
        '(a)++b',
        '(?i:a)A',
        '(?i)a(?-i:a)',
        '(?i)é',
        '[é]+',
        '\\s+',
        '(?i)[^a-z]+',
      ],
      ...[
        '\\W+',
        '[\\b\\a\\0]+',
        '\\101',
        '[\\d_-]+',
        'a{,}',
        'B{a}',
        'a{}',
        '(?m)^$',
        '(?=a)*b',
        '[^]]',
      ],
      ...[
        '(',
        ')',
        '[]',
        'a**',
        '^*',
        '(?<n>a)',
        'a(?i)',
        '\\p{L}',
        '(a)\\2',
        '(a\\1)',
        '[z-a]',
        'a\\',
      ],
      ...[
        '[\\w-a]',
        '\\x4',
        '\\400',
        '\\u0041',
        'a{2,1}',
        '(?P<a>x)(?P<a>y)',
        '(?P=b)',
        '[\\A]',
        '[\\8]',
      ],
    ];
    expectAsPython(patterns, TEXTS, multiline);
  },
);

test('so are random ones', async () => {
  const piece = fc.constantFrom(
    ...['a', 'b', 'A', '.', '^', '$', '\\n', '\\r', '\\s', '\\W', '\\b', '\\Z', ' ', '#', 'é', '-'],
    ...[
      '[',
      '[^',
      ']',
      '[a-c]',
      '|',
      '*',
      '+',
      '?',
      '{2}',
      '{,1}',
      '{',
      '(a|B)',
      '(?i:b)',
      '(?>a*)',
    ],
  );
  const pattern = fc
    .tuple(fc.constantFrom('', '(?i)', '(?s)', '(?mx)'), fc.array(piece, { maxLength: 6 }))
    .map(([flags, pieces]) => flags + pieces.join(''));
  const results = expectAsPython(await fc.sample(pattern, { seed: 1, numRuns: 2000 }), TEXTS);
  expect(results.filter(Array.isArray).length).toBeGreaterThan(2000);
});

test.skipIf(!existsSync(CORPUS))(
  'published challenges validate, and their patterns match',
  async () => {
    const files = globSync(`${CORPUS}/**/challenges.yaml`);
    expect(files).toHaveLength(3);
    const ranges = await Promise.all(files.map((file) => loadRange(dirname(file))));
    const patterns = ranges
      .flatMap(({ challenges }) => challenges.flatMap(({ goals }) => goals))
      .flatMap(({ signal, match, severity }) => [signal, match, severity?.pattern])
      .filter(Boolean);
    const line = '2026-01-02T03:04:05.6Z opsd[7]: level=err msg=down';
    const results = expectAsPython(patterns, [line, `x\n${line}`, line.toUpperCase(), ...TEXTS]);
    expect(results[0]).toEqual([0, 46, 'err']);
  },
);
