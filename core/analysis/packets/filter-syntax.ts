/** Parses the common part of Wireshark's display filters. */
import { StudioError } from '../../base/errors.ts';
import { LIMITS } from '../limits.ts';

export interface Token {
  text: string;
  quoted: boolean;
  /** From 1. */
  column: number;
}

export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'contains' | 'matches';

export type FilterNode =
  | { type: 'and' | 'or'; left: FilterNode; right: FilterNode }
  | { type: 'not'; operand: FilterNode }
  | { type: 'exists'; field: Token }
  /** `in` is `==` with several values. */
  | { type: 'compare'; field: Token; comparison: Comparison; values: Token[] };

const TOKEN = /[rR]?"((?:[^"\\]|\\.)*)"|&&|\|\||[=!<>]=|[!<>(){},~]|[\w.:/-]+|(\S)/gs;
const SYNONYMS = new Map(
  Object.entries({
    and: '&&',
    or: '||',
    not: '!',
    '~': 'matches',
    eq: '==',
    ne: '!=',
    lt: '<',
    le: '<=',
    gt: '>',
    ge: '>=',
  }),
);
const COMPARISONS = ['==', '!=', '<', '<=', '>', '>=', 'contains', 'matches'];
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

export function filterError(problem: string, column: number, hint = EXAMPLE): StudioError {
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
    // Any other keeps its backslash, so that a pattern's `\d` or `\.` means what it seems to.
    return ESCAPES[escaped] ?? (/["'\\]/.test(escaped) ? escaped : whole);
  });
}

function tokenize(filter: string): Token[] {
  return [...filter.matchAll(TOKEN)].map(({ 0: text, 1: quoted, 2: stray, index }) => {
    const column = index + 1;
    if (stray === '"') throw filterError('A quotation is not closed', column);
    if (stray) throw filterError(`"${stray}" is not understood`, column);
    return {
      text: quoted === undefined ? text : unquote(quoted, !text.startsWith('"')),
      quoted: quoted !== undefined,
      column,
    };
  });
}

class Parser {
  readonly #tokens: Token[];
  readonly #endColumn: number;
  #at = 0;
  #depth = 0;

  constructor(filter: string) {
    this.#tokens = tokenize(filter);
    this.#endColumn = filter.length + 1;
  }

  parse(): FilterNode {
    const node = this.#either();
    if (this.#at < this.#tokens.length) throw this.#expected('"&&", "||" or a comparison');
    return node;
  }

  #expected(what: string): StudioError {
    const token = this.#tokens[this.#at];
    return filterError(
      `Expected ${what}${token ? `, not "${token.text}"` : ''}`,
      token?.column ?? this.#endColumn,
    );
  }

  #take(symbol: string): boolean {
    const token = this.#tokens[this.#at];
    if (!token || token.quoted || (SYNONYMS.get(token.text) ?? token.text) !== symbol) return false;
    this.#at += 1;
    return true;
  }

  #word(what: string): Token {
    const token = this.#tokens[this.#at];
    if (!token || !(token.quoted || /^[\w.:/-]/.test(token.text))) throw this.#expected(what);
    this.#at += 1;
    return token;
  }

  #either(): FilterNode {
    let left = this.#both();
    while (this.#take('||')) left = { type: 'or', left, right: this.#both() };
    return left;
  }

  #both(): FilterNode {
    let left = this.#term();
    while (this.#take('&&')) left = { type: 'and', left, right: this.#term() };
    return left;
  }

  #term(): FilterNode {
    if (++this.#depth > LIMITS.filterDepth)
      throw this.#expected(`at most ${LIMITS.filterDepth} levels`);
    let node: FilterNode;
    if (this.#take('!')) node = { type: 'not', operand: this.#term() };
    else if (this.#take('(')) {
      node = this.#either();
      if (!this.#take(')')) throw this.#expected('")"');
    } else node = this.#test();
    this.#depth -= 1;
    return node;
  }

  #test(): FilterNode {
    const field = this.#word('a protocol or a field');
    const comparison = COMPARISONS.find((symbol) => this.#take(symbol)) as Comparison | undefined;
    if (comparison) return { type: 'compare', field, comparison, values: [this.#word('a value')] };
    if (!this.#take('in')) return { type: 'exists', field };
    if (!this.#take('{')) throw this.#expected('"{"');
    const values: Token[] = [];
    do {
      values.push(this.#word(values.length > 0 ? 'a value or "}"' : 'a value'));
      this.#take(',');
    } while (!this.#take('}'));
    return { type: 'compare', field, comparison: '==', values };
  }
}

export function parseFilter(filter: string): FilterNode {
  if (filter.length > LIMITS.filterCharacters)
    throw filterError('It is too long', LIMITS.filterCharacters, 'Shorten it.');
  return new Parser(filter).parse();
}
