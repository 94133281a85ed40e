/** Splits a display filter at its "and", "or" and "not", and reads those of its tests that are simple. */
import { StudioError } from '../../base/errors.ts';
import { LIMITS } from '../limits.ts';

export interface Token {
  text: string;
  quoted: boolean;
  /** Where it starts and ends in the filter. */
  start: number;
  end: number;
}

export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'contains';

/** With no comparison, it asks whether the field is there. `in` is `==` with several values. */
export interface SimpleTest {
  field: Token;
  comparison?: Comparison;
  values: Token[];
}

export type FilterNode = Pick<Token, 'start' | 'end'> &
  (
    | { type: 'and' | 'or'; left: FilterNode; right: FilterNode }
    | { type: 'not'; operand: FilterNode }
    | { type: 'test'; tokens: Token[]; simple?: SimpleTest }
  );

const TOKEN = /[rR]?"((?:[^"\\]|\\.)*)"|'(?:[^'\\]|\\.)*'|&&|\|\||\^\^|[=!<>~]=+|[\w.:/-]+|\S/gs;
const SYNONYMS = new Map(
  Object.entries({
    and: '&&',
    or: '||',
    xor: '^^',
    not: '!',
    eq: '==',
    ne: '!=',
    lt: '<',
    le: '<=',
    gt: '>',
    ge: '>=',
  }),
);
const COMPARISONS = ['==', '!=', '<', '<=', '>', '>=', 'contains'];
const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};
const EXAMPLE = 'Write it like `ip.addr == 10.0.0.1 && (tcp.port in {22, 80} || dns)`.';

export function filterError(problem: string, start: number, hint = EXAMPLE): StudioError {
  const column = start + 1;
  return new StudioError('invalid-filter', `${problem}, at column ${column} of the filter.`, hint, {
    details: { column },
  });
}

/** The result has a character for each byte, as the text of a packet does. */
function unquote(text: string, isRaw: boolean): string {
  const bytes = Buffer.from(text).toString('latin1');
  if (isRaw) return bytes;
  return bytes.replace(/\\(x[\da-fA-F]{2}|[0-3]?[0-7]{1,2}|.)/gs, (whole, escaped: string) => {
    if (/^x../.test(escaped)) return String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
    if (/^[0-7]/.test(escaped)) return String.fromCharCode(Number.parseInt(escaped, 8));
    return ESCAPES[escaped] ?? (/["'\\]/.test(escaped) ? escaped : whole);
  });
}

function tokenize(filter: string): Token[] {
  return [...filter.matchAll(TOKEN)].map(({ 0: text, 1: quoted, index: start }) => {
    if (text === '"') throw filterError('A quotation is not closed', start);
    const read = quoted === undefined ? text : unquote(quoted, !text.startsWith('"'));
    return { text: read, quoted: quoted !== undefined, start, end: start + text.length };
  });
}

const symbolOf = (token?: Token): string =>
  !token || token.quoted ? '' : (SYNONYMS.get(token.text) ?? token.text);
const isWord = ({ text, quoted }: Token): boolean => quoted || /^[\w.:/-]/.test(text);

function simpleTest([field, operator, ...rest]: Token[]): SimpleTest | undefined {
  if (!field || field.quoted || !isWord(field)) return undefined;
  if (!operator) return { field, values: [] };
  const comparison = symbolOf(operator) as Comparison;
  if (COMPARISONS.includes(comparison) && rest.length === 1 && rest.every(isWord))
    return { field, comparison, values: rest };
  const values = rest.slice(1, -1).filter((token) => symbolOf(token) !== ',');
  const isSet = `${symbolOf(operator)} ${symbolOf(rest[0])}${symbolOf(rest.at(-1))}` === 'in {}';
  return isSet && values.length > 0 && values.every(isWord)
    ? { field, comparison: '==', values }
    : undefined;
}

class Parser {
  readonly #tokens: Token[];
  readonly #length: number;
  #at = 0;
  #depth = 0;

  constructor(filter: string) {
    this.#tokens = tokenize(filter);
    this.#length = filter.length;
  }

  parse(): FilterNode {
    const tokens = this.#tokens;
    // Where it ranks among the other operators is for Wireshark to say.
    if (tokens.some((token) => symbolOf(token) === '^^'))
      return { type: 'test', tokens, start: 0, end: this.#length };
    const node = this.#joined('or');
    if (this.#at < tokens.length) throw this.#expected('"&&", "||" or a comparison');
    return node;
  }

  #expected(what: string): StudioError {
    const token = this.#tokens[this.#at];
    return filterError(
      `Expected ${what}${token ? `, not "${token.text}"` : ''}`,
      token?.start ?? this.#length,
    );
  }

  #take(symbol: string): boolean {
    const isThere = symbolOf(this.#tokens[this.#at]) === symbol;
    if (isThere) this.#at += 1;
    return isThere;
  }

  #joined(type: 'or' | 'and'): FilterNode {
    const next = (): FilterNode => (type === 'or' ? this.#joined('and') : this.#term());
    let left = next();
    while (this.#take(type === 'or' ? '||' : '&&')) {
      const right = next();
      left = { type, left, right, start: left.start, end: right.end };
    }
    return left;
  }

  #term(): FilterNode {
    if (++this.#depth > LIMITS.filterDepth)
      throw this.#expected(`at most ${LIMITS.filterDepth} levels`);
    const start = this.#tokens[this.#at]?.start ?? 0;
    const until = this.#endOfTest();
    let node: FilterNode;
    if (this.#take('!')) {
      const operand = this.#term();
      node = { type: 'not', operand, start, end: operand.end };
    } else if (this.#isGroup(until) && this.#take('(')) {
      const inner = this.#joined('or');
      node = { ...inner, start, end: this.#tokens[this.#at]?.end ?? this.#length };
      if (!this.#take(')')) throw this.#expected('")"');
    } else node = this.#test(until);
    this.#depth -= 1;
    return node;
  }

  /** The first "and", "or" or closing bracket from here that is inside no other brackets. */
  #endOfTest(): number {
    let depth = 0;
    for (let at = this.#at; at < this.#tokens.length; at += 1) {
      const symbol = symbolOf(this.#tokens[at]);
      if (depth === 0 && ['&&', '||', ')'].includes(symbol)) return at;
      depth += Number(symbol === '(') - Number(symbol === ')');
    }
    return this.#tokens.length;
  }

  /** Brackets that are only a part of a test, as in `(a & 2) == 2`, close before its end. */
  #isGroup(until: number): boolean {
    let depth = 0;
    return this.#tokens.slice(this.#at, until - 1).every((token) => {
      depth += Number(symbolOf(token) === '(') - Number(symbolOf(token) === ')');
      return depth > 0;
    });
  }

  #test(until: number): FilterNode {
    const tokens = this.#tokens.slice(this.#at, until);
    const [first, last] = [tokens[0], tokens.at(-1)];
    if (!first || !last) throw this.#expected('a protocol or a field');
    this.#at = until;
    if (tokens.length > 1 && COMPARISONS.includes(symbolOf(last))) throw this.#expected('a value');
    return { type: 'test', tokens, simple: simpleTest(tokens), start: first.start, end: last.end };
  }
}

export function parseFilter(filter: string): FilterNode {
  if (filter.length > LIMITS.filterCharacters)
    throw filterError('It is too long', LIMITS.filterCharacters - 1, 'Shorten it.');
  return new Parser(filter).parse();
}
