import { expect, test } from 'vitest';
import { tcp } from '../../analysis/replay/testing/traffic.ts';
import { sha256 } from '../../base/sha256.ts';
import { Withholder } from './request.ts';
import { Connections } from './tcp.ts';
import { asCharacters, ValueFinder } from './values.ts';

const VALUE = 'hunt"er/2 é?>';
const finder = new ValueFinder([VALUE]);
const bytes = (text: string, encoding = 'utf8') => Buffer.from(text, encoding);

test.each(
  Object.entries({
    plain: VALUE,
    'UTF-16': bytes(VALUE, 'utf16le'),
    JSON: JSON.stringify(JSON.stringify(VALUE)),
    address: encodeURIComponent(VALUE),
    hex: bytes(VALUE).toString('hex').toUpperCase(),
    'spaced hex': bytes(VALUE).toString('hex').replace(/../g, '$& '),
    ...Object.fromEntries(
      ['', 'a', 'ab'].map((before) => [
        `base64 after "${before}"`,
        bytes(`${before}${VALUE}z`).toString('base64'),
      ]),
    ),
    'wrapped base64url': bytes(`bob:${VALUE}`).toString('base64url').replace(/.{7}/g, '$&\r\n'),
    PowerShell: bytes(`x ${VALUE}`, 'utf16le').toString('base64'),
    digest: sha256(VALUE),
  }),
)('%s is found, wherever a piece ends, in exactly the pieces that hold it', (_, content) => {
  const text = asCharacters(content);
  expect(finder.isIn(content)).toBe(true);
  for (let cut = 0; cut <= text.length; cut++) {
    const places = new Set();
    const search = finder.search(places);
    for (const [place, piece] of [
      '######',
      `#${text.slice(0, cut)}`,
      `${text.slice(cut)}#`,
      '######',
    ].entries())
      search(piece, place);
    expect([[1], [2], [1, 2]]).toContainEqual([...places].sort());
  }
});

test('a value typed a key at a time is found in each of its pieces', () => {
  const places = new Set();
  const search = new ValueFinder(['hunter2']).search(places);
  for (const [place, key] of [...'su hunter2!'].entries()) search(key, place);
  expect([...places]).toEqual([3, 4, 5, 6, 7, 8, 9]);
  expect(finder.isIn('hunter')).toBe(false);
});

test('TCP segments are searched in order, around other traffic, a repeat and the wrap of their numbers', () => {
  const places = new Set();
  const own = new ValueFinder(['hunter2']);
  const connections = new Connections(() => own.search(places));
  const at = (offset: number) => (2 ** 32 - 6 + offset) >>> 0;
  const frames = [
    tcp({ seq: at(-1), flags: 'S' }),
    tcp({ seq: at(0), data: 'PASS hu' }),
    tcp({ ports: [9, 80], data: 'noise' }),
    tcp({ seq: at(10), data: 'r2\n' }),
    tcp({ seq: at(5), data: 'hunte' }),
    tcp({ seq: at(13), data: 'QUIT' }),
  ];
  for (const [place, frame] of frames.entries()) connections.add(frame, place);
  connections.end();
  expect([...places].sort()).toEqual([1, 3, 4]);
});

test.each([
  [{ values: ['', 'abc'] }, /Value 2 has under 4/],
  [{ values: ['x'.repeat(40_000)] }, /over 32768 bytes/],
  [{ streams: ['eval'] }, /cannot be withheld/],
  [{ times: ['2027-01-01T10:00/2027-01-01T11:00'] }, /not a span of time/],
])('%# a request that cannot be met is refused', (request, message) => {
  expect(() => new Withholder(request)).toThrow(message);
});

test('a value of 3,000 characters is found, and a longer one is refused without being shown', () => {
  const value = '密'.repeat(3000);
  expect(new Withholder({ values: [value] }).finder.isIn(encodeURIComponent(value))).toBe(true);
  expect(() => new Withholder({ values: [`${value}x`] })).toThrow(
    /^Value 1 has over 3000 characters\.$/,
  );
});
