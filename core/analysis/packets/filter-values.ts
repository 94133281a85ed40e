/** Turns a comparison with a written value into a test of a field's value. */
import { BlockList, isIP } from 'node:net';
import type { FieldType } from './fields.ts';
import { type Comparison, filterError, type Token } from './filter-syntax.ts';

export type Value = number | string;
export type ValueTest = (value: Value) => boolean;

const BYTES = /^[\da-f]{2}([:.-][\da-f]{2})*$/i;
const TRUTH = new Map([
  ['true', 1],
  ['false', 0],
]);

function numberOf({ text, start }: Token): number {
  // In Wireshark, as in C, a leading zero means octal.
  if (/^0[0-7]+$/.test(text)) return Number.parseInt(text, 8);
  const value = TRUTH.get(text.toLowerCase()) ?? (text === '' ? Number.NaN : Number(text));
  if (Number.isNaN(value)) throw filterError(`"${text}" is not a number`, start);
  return value;
}

/** `"GET"` or `47:45:54`. */
export function bytesOf({ text, quoted }: Token): Buffer {
  return !quoted && BYTES.test(text)
    ? Buffer.from(text.replace(/\W/g, ''), 'hex')
    : Buffer.from(text, 'latin1');
}

function addressTest(
  type: 'ipv4' | 'ipv6' | 'mac',
  token: Token,
  names: Map<string, string>,
): ValueTest {
  const { text, start } = token;
  const ofGuest = new Set<Value>(
    [...names.keys()].filter((address) => names.get(address) === text),
  );
  if (ofGuest.size > 0) return (value) => ofGuest.has(value);
  if (type === 'mac') {
    if (!BYTES.test(text) || text.length !== 17)
      throw filterError(`"${text}" is not a MAC address`, start);
    const mac = text.toLowerCase().replace(/\W/g, ':');
    return (value) => value === mac;
  }
  const [version, bits] = type === 'ipv4' ? [4, 32] : [6, 128];
  const [, address = '', prefix = bits] = /^([^/]*)(?:\/(\d+))?$/.exec(text) ?? [];
  if (isIP(address) !== version || Number(prefix) > bits) {
    throw filterError(`"${text}" is not an IPv${version} address, a network or a guest`, start);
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
  if (isAddress || (comparison === 'contains' && type === 'number')) {
    throw filterError(
      `"${comparison}" does not apply to this field`,
      token.start,
      'Use `==`, `!=` or `in`.',
    );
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
