/** Turns a comparison with a written value into a test of a field's value. */
import { BlockList, isIP } from 'node:net';
import { RE2JS } from 're2js';
import { messageOf } from '../../base/errors.ts';
import type { FieldType } from './fields.ts';
import { type Comparison, filterError, type Token } from './filter-syntax.ts';

export type Value = number | string;
export type ValueTest = (value: Value) => boolean;

const BYTES = /^[\da-f]{2}([:.-][\da-f]{2})*$/i;
const TRUTH = new Map([
  ['true', 1],
  ['false', 0],
]);

function numberOf({ text, column }: Token): number {
  // In Wireshark, as in C, a leading zero means octal.
  if (/^0[0-7]+$/.test(text)) return Number.parseInt(text, 8);
  const value = TRUTH.get(text.toLowerCase()) ?? (text === '' ? Number.NaN : Number(text));
  if (Number.isNaN(value)) throw filterError(`"${text}" is not a number`, column);
  return value;
}

/** `"GET"` or `47:45:54`. */
export function bytesOf({ text, quoted }: Token): Buffer {
  return !quoted && BYTES.test(text)
    ? Buffer.from(text.replace(/\W/g, ''), 'hex')
    : Buffer.from(text, 'latin1');
}

/** RE2 takes linear time, so no packet can be made to stall a pattern. Flags are Wireshark's. */
export function patternTest({ text, column }: Token): (bytes: string) => boolean {
  try {
    const pattern = RE2JS.compile(text, RE2JS.CASE_INSENSITIVE);
    return (bytes) => pattern.test(bytes);
  } catch (error) {
    const why = messageOf(error).replace('error parsing regexp: ', '');
    const hint = 'Write it in the syntax of RE2, which has no lookaround or backreference.';
    throw filterError(`The pattern is not valid (${why})`, column, hint);
  }
}

function addressTest(
  type: 'ipv4' | 'ipv6' | 'mac',
  token: Token,
  names: Map<string, string>,
): ValueTest {
  const { text, column } = token;
  const ofGuest = new Set<Value>(
    [...names.keys()].filter((address) => names.get(address) === text),
  );
  if (ofGuest.size > 0) return (value) => ofGuest.has(value);
  if (type === 'mac') {
    if (!BYTES.test(text) || text.length !== 17)
      throw filterError(`"${text}" is not a MAC address`, column);
    const mac = text.toLowerCase().replace(/\W/g, ':');
    return (value) => value === mac;
  }
  const [version, bits] = type === 'ipv4' ? [4, 32] : [6, 128];
  const [, address = '', prefix = bits] = /^([^/]*)(?:\/(\d+))?$/.exec(text) ?? [];
  if (isIP(address) !== version || Number(prefix) > bits) {
    throw filterError(`"${text}" is not an IPv${version} address, a network or a guest`, column);
  }
  const network = new BlockList();
  network.addSubnet(address, Number(prefix), type);
  const answers = new Map<Value, boolean>();
  return (value) => {
    if (!answers.has(value)) answers.set(value, network.check(String(value), type));
    return answers.get(value) === true;
  };
}

export function valueTest(
  type: FieldType,
  comparison: Exclude<Comparison, '!='>,
  token: Token,
  names: Map<string, string>,
): ValueTest {
  const isAddress = type !== 'number' && type !== 'text';
  if (comparison === '==' && isAddress) return addressTest(type, token, names);
  if (isAddress || (['contains', 'matches'].includes(comparison) && type === 'number')) {
    throw filterError(
      `"${comparison}" does not apply to this field`,
      token.column,
      'Use `==`, `!=` or `in`.',
    );
  }
  if (comparison === 'matches') {
    const matches = patternTest(token);
    return (value) => matches(String(value));
  }
  if (type === 'number' && comparison === '==' && token.text.includes('..')) {
    const [low = 0, high = 0] = token.text.split('..').map((text) => numberOf({ ...token, text }));
    return (value) => Number(value) >= low && Number(value) <= high;
  }
  const wanted = type === 'number' ? numberOf(token) : token.text;
  const tests: Record<typeof comparison, ValueTest> = {
    '==': (value) => value === wanted,
    '<': (value) => value < wanted,
    '<=': (value) => value <= wanted,
    '>': (value) => value > wanted,
    '>=': (value) => value >= wanted,
    contains: (value) => String(value).includes(token.text),
  };
  return tests[comparison];
}
