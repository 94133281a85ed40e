import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  challengesJsonSchema,
  collectorsJsonSchema,
  rangeJsonSchema,
  studioJsonSchema,
} from './json-schema.ts';
import { defineRange, resolveRange, toYaml } from './range-spec.ts';
import { SAMPLE, validRange } from './testing/samples.ts';
import { readYaml } from './yaml-source.ts';

test('a range made in code equals the same range in YAML', () => {
  expect(resolveRange(defineRange(parse(SAMPLE)))).toEqual(validRange(SAMPLE));
});

test('an invalid range is refused with its path', () => {
  expect(() => defineRange({ ...parse(SAMPLE), hosts: [] })).toThrow(/^hosts: Expected at least 1/);
});

test('text comes back as the same text from YAML 1.1 and 1.2 readers', async () => {
  const traps = [
    'no',
    'y',
    '22:22',
    '1.10',
    '0755',
    '0o7',
    '1e3',
    '52:54:00:12:34:56',
    '2024-01-01',
    '~',
    '<<',
    '',
    'a\n\nb: c\n',
  ];
  const property = fc.property(fc.string(), (text) => {
    const value = { hosts: [{ list: [text], text, vars: { [`${text}`]: 1 } }], text };
    const yaml = toYaml(value);
    expect([parse(yaml, { version: '1.1' }), parse(yaml), readYaml(yaml).value]).toEqual([
      value,
      value,
      value,
    ]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200, examples: traps.map((trap) => [trap]) });
});

test.each([rangeJsonSchema, challengesJsonSchema, collectorsJsonSchema, studioJsonSchema])(
  'every key of %o is described, and no other is allowed',
  (jsonSchema) => {
    const keys = [];
    JSON.stringify(jsonSchema(), (_, node) => {
      if (node?.properties) expect(node.additionalProperties).toBe(false);
      keys.push(...Object.entries(node?.properties ?? {}));
      return node;
    });
    expect(keys.length).toBeGreaterThan(5);
    expect(keys.filter(([, schema]) => !schema.description)).toEqual([]);
  },
);
