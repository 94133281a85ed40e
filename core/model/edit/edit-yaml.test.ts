import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { valueAt } from '../definition/yaml-source.ts';
import { type Change, changedData } from './change.ts';
import { editYaml } from './edit-yaml.ts';

const set = (loc, value): Change => ({ op: 'set', loc, value });
const insert = (loc, value, index?): Change => ({ op: 'insert', loc, values: [value], index });
const remove = (loc, ...keys): Change => ({ op: 'remove', loc, keys });
const move = (loc, from, to): Change => ({ op: 'move', loc, from, to });

const cases: [string, string, Change, string][] = [
  ['a scalar keeps its comment', 'a: 1    # one\nb: 2\n', set(['a'], 5), 'a: 5    # one\nb: 2\n'],
  ['single quotes stay', "a: 'x'\n", set(['a'], "it's"), "a: 'it''s'\n"],
  ['double quotes stay', 'a: "x"\n', set(['a'], 'z'), 'a: "z"\n'],
  ['an empty value', 'a:   # none\nb: 1\n', set(['a'], 'z'), 'a: z   # none\nb: 1\n'],
  [
    'folded prose',
    'a: >  # c\n    old\n\nb: 1\n',
    set(['a'], 'new\n'),
    'a: >  # c\n    new\n\nb: 1\n',
  ],
  [
    'a new key',
    'a:\n    b: 1 # c\nd: 2\n',
    set(['a', 'e'], 'f'),
    'a:\n    b: 1 # c\n    e: f\nd: 2\n',
  ],
  ['a new flow key', 'a: {b: 1}\n', set(['a', 'c', 'd'], 2), 'a: {b: 1, c: {d: 2}}\n'],
  ['an empty file', '# note', set(['a'], 1), '# note\na: 1\n'],
  [
    'an unindented list',
    'links:\n- endpoints: ["a:eth1", "b:eth1"]     # uplink\nx: 1\n',
    insert(['links'], { endpoints: ['c'] }),
    'links:\n- endpoints: ["a:eth1", "b:eth1"]     # uplink\n- endpoints: [c]\nx: 1\n',
  ],
  ['CRLF', 'a:\r\n  - b\r\n', insert(['a'], 'c'), 'a:\r\n  - b\r\n  - c\r\n'],
  ['mixed line ends', '#\n- a\r\n', insert([], 'b'), '#\n- a\r\n- b\r\n'],
  ['carriage returns alone', '- a\r', insert([], 'b'), '- a\r- b\r'],
  ['no final line break', 'a:\n  - b\n  - c', remove(['a'], 1), 'a:\n  - b'],
  ['above a comment', 'a:\n  # b\n  - b\n', insert(['a'], 'c', 0), 'a:\n  - c\n  # b\n  - b\n'],
  ['spaced items', '- a\n\n- b\n', insert([], 'c'), '- a\n\n- b\n\n- c\n'],
  ['a spaced item goes with its gap', '- a\n\n- b\n\n- c\n', remove([], 1), '- a\n\n- c\n'],
  ['filling []', 'a: []  # c\n', insert(['a'], { b: 1 }), 'a:  # c\n  - { b: 1 }\n'],
  ['emptying a block list', 'a: # c\n  - b\nd: 1\n', remove(['a'], 0), 'a: [] # c\nd: 1\n'],
  ['the key beside a dash', '- a: 1\n  b: 2\n', remove([0], 'a'), '- b: 2\n'],
  ['the last flow item', 'a: [b, c, d]\n', remove(['a'], 0, 2), 'a: [c]\n'],
  ['every flow key', 'a: { b: 1 }\n', remove(['a'], 'b'), 'a: {}\n'],
  ['a comment in a flow list', 'a: [b, # c\n  d]\n', remove(['a'], 1), 'a: [b, # c\n  ]\n'],
  ['a move takes comments', '# a\n- a # 1\n- b\n', move([], 0, 1), '- b\n# a\n- a # 1\n'],
  ['a flow move', 'a: [b,  c]\n', move(['a'], 1, 0), 'a: [c,  b]\n'],
  ['a list set as a whole', 'a: ["b",  c]\n', set(['a'], ['b', 'c', 'd']), 'a: ["b",  c, d]\n'],
  ['a key', 'a: 1 # c\n', { op: 'rename', loc: [], from: 'a', to: 'no' }, '"no": 1 # c\n'],
  ['through an alias', 'a: &x {b: 1}\nc: *x\n', set(['c', 'b'], 2), 'a: &x {b: 1}\nc: {b: 2}\n'],
  ['at an anchor', 'a: &x {b: 1}\nc: *x\n', set(['a', 'b'], 2), 'a: &x {b: 2}\nc: {b: 1}\n'],
  ['removing an anchor', 'a: &x [1]\nc: *x\n', remove([], 'a'), 'c: [1]\n'],
  ['an alias moved above its anchor', '- &x a\n- *x\n', move([], 0, 1), '- &x a\n- *x\n'],
  [
    'a merged key is overridden',
    'a: &x {b: 1}\nc:\n  <<: *x\n',
    set(['c', 'b'], 2),
    'a: &x {b: 1}\nc:\n  <<: *x\n  b: 2\n',
  ],
  [
    'a merged key is removed',
    'a: &x {b: 1, d: 2}\nc:\n  <<: *x\n',
    remove(['c'], 'b'),
    'a: &x {b: 1, d: 2}\nc:\n  <<: {d: 2}\n',
  ],
  [
    'heirs of an edited anchor keep their value',
    'a: &x {b: 1}\nc:\n  <<: *x\n',
    set(['a', 'b'], 2),
    'a: &x {b: 2}\nc:\n  <<: *x\n  b: 1\n',
  ],
];

test.each(cases)('%s', (_, before, change, after) => {
  expect(editYaml(before, [change])).toBe(after);
});

test('an alias survives when it and its anchor change alike', () => {
  const changes = [set(['a'], 'new'), set(['b'], 'new')];
  expect(editYaml('a: &x old\nb: *x\n', changes)).toBe('a: &x new\nb: *x\n');
});

test('a file with a syntax error is refused', () => {
  expect(() => editYaml('a: [', [set(['a'], 1)])).toThrow(/syntax error/);
});

describe('strings stay strings', () => {
  const retyped = [
    '22:22',
    'no',
    '1.10',
    '0755',
    '52:54:00:12:34:56',
    'On',
    '1e3',
    '2024-01-02',
    '~',
    '',
  ];
  test.each(retyped)('%j is quoted', (value) => {
    expect(editYaml('a: b\n', [set(['a'], value)])).toBe(`a: "${value}"\n`);
  });

  test.each(['10.0.0.1', '10.0.0.0/24', 'tcp/22', 'web-1'])('%s is not', (value) => {
    expect(editYaml('a: b\n', [set(['a'], value)])).toBe(`a: ${value}\n`);
  });

  test('whatever they hold and wherever they go', async () => {
    const unit = fc.constantFrom(...'a1 :#-,[{\'"\\\n\t.&*é\u2028');
    const hosts = ['a: b\n', 'a: "b"\n', "a: 'b'\n", '{a: b}', 'a: >\n  b\n', 'a: |-\n  b\nc: 1'];
    await fc.assert(
      fc.property(fc.string({ unit }), fc.constantFrom(...hosts), (value, text) => {
        const edited = editYaml(text, [set(['a'], value)]);
        for (const version of ['1.1', '1.2'] as const) {
          expect(parse(edited, { version }).a).toBe(value);
        }
      }),
      { seed: 1, numRuns: 1500 },
    );
  });
});

test('any change to any document, in any style and with any sharing, means what it says', async () => {
  const key = fc.constantFrom('a', 'b', 'c', 'no');
  const leaf = fc.constantFrom(1, true, null, 'x', '1.10', 'two\nlines\n', 'a: b');
  const nest = (inner) =>
    fc.oneof(
      leaf,
      fc.array(inner, { maxLength: 3 }),
      fc.dictionary(key, inner, { maxKeys: 3, noNullPrototype: true }),
    );
  const value = nest(nest(nest(leaf)));
  const style = fc.record({
    collectionStyle: fc.constantFrom('any', 'flow'),
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    lineWidth: fc.constantFrom(10, 80),
    nullStr: fc.constantFrom('null', '~'),
  });
  const locsIn = (data, loc) =>
    typeof data === 'object' && data
      ? Object.keys(data).flatMap((name) => {
          const inner = [...loc, Array.isArray(data) ? Number(name) : name];
          return [inner, ...locsIn(data[name], inner)];
        })
      : [];
  const property = fc.property(
    value,
    value,
    value,
    style,
    fc.nat(),
    fc.nat(3),
    (own, shared, added, options, place, kind) => {
      const data = { a: shared, b: [own, shared], c: own };
      const locs = locsIn(data, []);
      const loc = locs[place % locs.length];
      const [parent, last] = [loc.slice(0, -1), loc.at(-1)];
      const inList = Array.isArray(valueAt(data, parent));
      const change = [
        set(loc, added),
        remove(parent, last),
        inList ? insert(parent, added, last) : set([...parent, 'new'], added),
        inList ? move(parent, last, 0) : { op: 'rename', loc: parent, from: last, to: 'new' },
      ][kind];
      const edited = editYaml(stringify(data, { ...options, version: '1.1' }), [change]);
      expect(parse(edited, { version: '1.1' })).toEqual(changedData(data, change));
    },
  );
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.PROPERTY_RUNS ?? 500) });
});
