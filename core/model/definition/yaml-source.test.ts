import { describe, expect, test } from 'vitest';
import { decodeText, encodeText } from '../../base/decode.ts';
import { LIMITS } from './limits.ts';
import { codesAndPaths, SAMPLE, validRange } from './testing/samples.ts';
import { validateRange } from './validate.ts';
import { readYaml } from './yaml-source.ts';

const clean = validRange(SAMPLE);
const withWeb = (keys) => SAMPLE.replace('  - name: web\n', `  - name: web\n    ${keys}\n`);

describe('files as people save them', () => {
  const utf16 = Buffer.from(SAMPLE, 'utf16le');

  test.each([
    ['utf-8', Buffer.from(SAMPLE.replaceAll('\n', '\r\n'))],
    ['utf-8', Buffer.from(SAMPLE.replaceAll('\n', '\r'))],
    ['utf-8', Buffer.from(`%YAML 1.1\n---\n${SAMPLE}---\n# end\n`)],
    ['utf-8', Buffer.from(`\ufeff${SAMPLE}`)],
    ['utf-16le', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le')],
    ['utf-16be', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le').swap16()],
    ['utf-16le', utf16],
    ['windows-1252', Buffer.from(SAMPLE, 'latin1')],
  ])('%s (%#) reads like a clean file and saves to the same bytes', (expected, bytes) => {
    const { text, ...savedAs } = decodeText(bytes);
    expect([savedAs.encoding, validRange(text)]).toEqual([expected, clean]);
    expect(Buffer.from(encodeText(text, savedAs))).toEqual(bytes);
  });

  test('UTF-16 needs no mark, but a cut or binary file is refused', () => {
    expect(decodeText(utf16).text).toBe(SAMPLE);
    expect(() => decodeText(utf16.subarray(0, 21))).toThrow(/not text/);
    expect(() => decodeText(Uint8Array.of(0x1f, 0x8b, 8, 0, 0))).toThrow(/not text/);
  });

  test('positions are the same with a mark and CRLF', () => {
    const broken = `extra: 1\n${withWeb('imagee: x')}`;
    const places = (text) => validateRange(text).issues.map(({ line, col }) => [line, col]);
    expect(places(`\ufeff${broken.replaceAll('\n', '\r\n')}`)).toEqual([
      [1, 1],
      [16, 5],
    ]);
  });

  test('own keys beat merged ones, and earlier merges beat later', () => {
    const { value } = readYaml('a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}');
    expect(value.c).toEqual({ x: 3, y: 1, z: 2 });
  });

  test('a problem in a merged key is shown where that key is written', () => {
    const text = SAMPLE.replace('os: { type: linux }', 'os: &os { type: linus }').replace(
      'os: { type: linux }',
      'os: { <<: *os }',
    );
    expect(validateRange(text).issues.map(({ path, line }) => [path, line])).toEqual([
      ['hosts[0].os.type', 15],
      ['hosts[1].os.type', 15],
    ]);
  });

  test('scalars follow YAML 1.1, less its traps', () => {
    const text =
      '[on, Off, y, 1_000, 0x10, -1.5, 1e3, 22:22, 52:54:00:12:34:56, 2024-01-01, !!str 5, ~]';
    expect(readYaml(text).value).toEqual([
      true,
      false,
      'y',
      1000,
      16,
      -1.5,
      '1e3',
      '22:22',
      '52:54:00:12:34:56',
      '2024-01-01',
      '5',
      null,
    ]);
  });
});

describe('a mistake is named by its cause', () => {
  test.each([
    ['yaml-syntax', 2, /tab/, SAMPLE.replace('  name: sample', '\tname: sample')],
    ['yaml-syntax', 17, /Duplicate key "image"/, withWeb('image: alpine')],
    ['yaml-syntax', 15, /needs quotes/, withWeb('hostname: {{name}}')],
    ['yaml-syntax', 15, /no complete anchor/, withWeb('roles: &r [*r]')],
    ['yaml-syntax', 15, /tag "!include"/, withWeb('fqdn: !include x')],
    ['yaml-syntax', 15, /single quotes/, withWeb('fqdn: "C:\\Users"')],
    ['yaml-syntax', 15, /quotes around/, withWeb('fqdn: @boot')],
    ['yaml-syntax', 25, /more than one/, `${SAMPLE}---\na: 1`],
    ['yaml-syntax', 25, /merge conflict/, `${SAMPLE}<<<<<<< HEAD\na: 1\n=======\n`],
    ['yaml-syntax', 1, /code fence/, `\`\`\`yaml\n${SAMPLE}\`\`\`\n`],
    ['yaml-syntax', 2, /no-break space/, SAMPLE.replace('name: sample', 'name:\u00a0sample')],
    ['yaml-syntax', 3, /no-break space/, SAMPLE.replace('  description', '\u00a0 description')],
    ['invalid-type', 15, /1\.10 reads as the number 1\.1.*"1\.10"/, withWeb('hostname: 1.10')],
    ['invalid-type', 15, /no reads as the boolean false/, withWeb('hostname: no')],
    [
      'octal-number',
      15,
      /reads as 493/,
      withWeb('provisioning: [{recipe: r, vars: {mode: 0755}}]'),
    ],
    ['not-a-mapping', 1, /empty/, '# nothing yet\n'],
    ['not-a-mapping', 1, /not a mapping/, '- range'],
  ])('%s on line %i: %s', (code, line, cause, text) => {
    const { issues } = validateRange(text);
    expect(issues).toMatchObject([{ code, line }]);
    expect(`${issues[0].message} ${issues[0].hint}`).toMatch(cause);
  });
});

describe('limits', () => {
  const chain = (length, link) =>
    [
      'a0: &a0 [x]',
      ...Array.from({ length }, (_, at) => `a${at + 1}: &a${at + 1} [${link(`*a${at}`)}]`),
    ].join('\n');
  const variables = `variables: {v: {default: ${'x'.repeat(100_000)}}}\n`;

  test.each([
    ['file-too-large', 'bytes', () => `#${' '.repeat(LIMITS.bytes)}`],
    ['file-too-large', 'tokens', () => `[${'1,'.repeat(LIMITS.tokens)}]`],
    ['nesting-too-deep', 'brackets', () => '['.repeat(100_000)],
    ['nesting-too-deep', 'aliases', () => chain(100, (alias) => alias)],
    ['expansion-too-large', 'aliases', () => chain(30, (alias) => Array(9).fill(alias))],
    ['expansion-too-large', 'variables', () => `${variables}a: "${'{{v}}'.repeat(50_000)}"`],
  ])('%s by %s', (code, _, text) => {
    expect(validateRange(text()).issues).toMatchObject([{ code }]);
  });

  test('nesting up to the limit is read', () => {
    const nested = `a: ${'['.repeat(LIMITS.depth - 1)}${']'.repeat(LIMITS.depth - 1)}`;
    expect(codesAndPaths(validateRange(SAMPLE + nested).issues)).toEqual(['unknown-key a']);
  });
});
