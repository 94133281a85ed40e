/** Python's regular expressions over bytes, as JavaScript's over text with one character a byte. */
import { messageOf } from '../../base/errors.ts';

/** In a match, Python's group 1 is `groups.g1`: atomic groups take up numbers too. */
export type CompiledPattern = { regex: RegExp; groups: number } | { error: string };

export const LONGEST_PATTERN = 4096;
const DEEPEST_NESTING = 200;
const ALL_BYTES = Array.from({ length: 256 }, (_, byte) => byte);
const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const CATEGORIES: Record<string, RegExp> = { d: /\d/, w: /\w/, s: /[ \t-\r]/ };
const [START, END] = ['(?<![^])', '(?![^])'];
const ANCHORS: Record<string, string> = { A: START, Z: END, z: END, b: '\\b', B: '\\B' };

/** Text as its UTF-8 bytes, one character each. */
export function asBytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');
}

function fail(message: string): never {
  throw new Error(message);
}

// Sets are spelt out, because JavaScript's flags cannot be scoped and its \s and /i reach past ASCII.
function setOf(bytes: number[], flags: string, isNegated = false): string {
  const isLetter = (byte: number): boolean => /[a-z]/i.test(String.fromCharCode(byte));
  const twins = flags.includes('i') ? bytes.filter(isLetter).map((byte) => byte ^ 32) : [];
  const members = new Set([...bytes, ...twins]);
  const hex = (byte: number): string => `\\x${byte.toString(16).padStart(2, '0')}`;
  const ranges = [...members].map((first) => {
    if (members.has(first - 1)) return '';
    let last = first;
    while (members.has(last + 1)) last += 1;
    return last === first ? hex(first) : `${hex(first)}-${hex(last)}`;
  });
  return `[${isNegated ? '^' : ''}${ranges.join('')}]`;
}

class Translator {
  groups = 0;
  /** A reference can only ignore case through the flag of the whole expression. */
  needsCaseFlag = false;
  readonly #names = new Map<string, number>();
  readonly #closed = new Set<number>();
  #rest: string;
  #atomics = 0;
  #depth = 0;

  constructor(pattern: string) {
    this.#rest = pattern;
  }

  translate(flags: string): string {
    const leading = this.#take(/^(?:\(\?[aiLmsx]+\))*/)?.[0];
    const source = this.#alternatives(flags + leading);
    return this.#rest ? fail('unbalanced parenthesis') : source;
  }

  #take(token: RegExp): RegExpExecArray | null {
    const found = token.exec(this.#rest);
    if (found) this.#rest = this.#rest.slice(found[0].length);
    return found;
  }

  #alternatives(flags: string): string {
    const branches = [this.#sequence(flags)];
    while (this.#take(/^\|/)) branches.push(this.#sequence(flags));
    return branches.join('|');
  }

  #sequence(flags: string): string {
    const comment = flags.includes('x') ? /^(?:\(\?#[^)]*\)|[ \t-\r]|#[^\n]*)/ : /^\(\?#[^)]*\)/;
    const items: string[] = [];
    let isRepeatable = false;
    while (/^[^|)]/.test(this.#rest)) {
      if (this.#take(comment)) continue;
      const repeat = this.#take(/^([*+?]|\{(?:\d+|\d*,\d*)\})([?+]?)/);
      if (repeat) {
        if (!isRepeatable) fail('nothing to repeat');
        const [, count = '', manner] = repeat;
        const repeated = `(?:${items.pop()})${count.replace('{,', '{0,')}`;
        items.push(manner === '+' ? this.#atomic(repeated) : repeated + manner);
        isRepeatable = false;
        continue;
      }
      const anchor = this.#anchor(flags);
      items.push(anchor ?? this.#atom(flags));
      isRepeatable = anchor === undefined;
    }
    return items.join('');
  }

  #anchor(flags: string): string | undefined {
    const isMultiline = flags.includes('m');
    if (this.#take(/^\^/)) return isMultiline ? '(?<![^\\n])' : START;
    if (this.#take(/^\$/)) return isMultiline ? '(?![^\\n])' : `(?=\\n?${END})`;
    return ANCHORS[this.#take(/^\\([AZzbB])/)?.[1] ?? ''];
  }

  #atom(flags: string): string {
    if (this.#take(/^\./)) return flags.includes('s') ? '[^]' : '[^\\n]';
    if (this.#take(/^\(/)) return this.#group(flags);
    if (this.#take(/^\[/)) return this.#set(flags);
    const number = this.#take(/^\\(?![0-7]{3})([1-9]\d?)/)?.[1];
    if (number) return this.#reference(Number(number), `\\${number}`, flags);
    return setOf([this.#member()].flat(), flags);
  }

  /** One byte, or the bytes of a category such as `\d`. */
  #member(): number | number[] {
    const [, hex, octal] = this.#take(/^\\(?:x([0-9a-fA-F]{2})|([0-7]{1,3}))/) ?? [];
    if (hex) return Number.parseInt(hex, 16);
    if (octal) return Number(`0o${octal}`) < 256 ? Number(`0o${octal}`) : fail('bad octal escape');
    const [token, letter] = this.#take(/^(?:\\(.)|[^\\])/s) ?? fail('it ends too soon');
    if (!letter || /[^a-z\d]/i.test(letter)) return token.charCodeAt(token.length - 1);
    const category = CATEGORIES[letter.toLowerCase()];
    if (!category) return CONTROLS[letter] ?? fail(`bad escape ${token}`);
    const isComplement = /[A-Z]/.test(letter);
    return ALL_BYTES.filter((byte) => category.test(String.fromCharCode(byte)) !== isComplement);
  }

  #set(flags: string): string {
    const isNegated = this.#take(/^\^/) !== null;
    const bytes: number[] = [];
    do {
      if (!this.#rest) fail('unterminated character set');
      const low = this.#member();
      if (!this.#take(/^-(?=[^\]])/)) {
        bytes.push(...[low].flat());
        continue;
      }
      const high = this.#member();
      if (Array.isArray(low) || Array.isArray(high) || high < low) fail('bad character range');
      bytes.push(...ALL_BYTES.slice(low, high + 1));
    } while (!this.#take(/^\]/));
    return setOf(bytes, flags, isNegated);
  }

  #group(flags: string): string {
    const referred = this.#take(/^\?P=(\w+)\)/)?.[1];
    if (referred) return this.#reference(this.#names.get(referred), referred, flags);
    const look = this.#take(/^\?<?[=!]/)?.[0];
    if (look) return `(${look}${this.#body(flags)})`;
    if (this.#take(/^\?>/)) return this.#atomic(this.#body(flags));
    const scope = this.#take(/^\?([aiLmsx]*)(?:-([imsx]+))?:/);
    if (scope) {
      const scoped = [...(flags + scope[1])].filter((flag) => !scope[2]?.includes(flag));
      return `(?:${this.#body(scoped.join(''))})`;
    }
    const name = this.#take(/^\?P<([A-Za-z_]\w*)>/)?.[1];
    if (!name && this.#rest.startsWith('?(')) fail('conditional groups are not supported');
    if (!name && this.#rest.startsWith('?')) {
      const opening = `(${this.#rest.slice(0, 2)}`;
      fail(`unknown group ${opening}; flags go first, and names are written (?P<name>...)`);
    }
    const number = ++this.groups;
    if (name && this.#names.has(name)) fail(`two groups are named ${name}`);
    if (name) this.#names.set(name, number);
    const body = this.#body(flags);
    this.#closed.add(number);
    return `(?<g${number}>${body})`;
  }

  #body(flags: string): string {
    if (++this.#depth > DEEPEST_NESTING) fail(`groups nested more than ${DEEPEST_NESTING} deep`);
    const body = this.#alternatives(flags);
    this.#depth -= 1;
    return this.#take(/^\)/) ? body : fail('unterminated group');
  }

  // A lookahead is never backtracked into, which is all that makes a group atomic.
  #atomic(source: string): string {
    const name = `a${++this.#atomics}`;
    return `(?=(?<${name}>${source}))\\k<${name}>`;
  }

  #reference(number: number | undefined, written: string, flags: string): string {
    if (!number || !this.#closed.has(number)) fail(`${written} refers to no group`);
    this.needsCaseFlag ||= flags.includes('i');
    return `\\k<g${number}>`;
  }
}

/** Checks a Python pattern, and gives the expression that does the same to Latin-1 text. */
export function compilePythonPattern(pattern: string, { multiline = false } = {}): CompiledPattern {
  if (pattern.length > LONGEST_PATTERN) {
    return { error: `longer than ${LONGEST_PATTERN} characters` };
  }
  try {
    const translator = new Translator(asBytes(pattern));
    const source = translator.translate(multiline ? 'm' : '');
    const regex = new RegExp(source, translator.needsCaseFlag ? 'i' : '');
    return { regex, groups: translator.groups };
  } catch (error) {
    return { error: messageOf(error).replace(/^Invalid regular expression: .*: /s, '') };
  }
}

/** Why a pattern cannot be used, if it cannot. `groups` is how many it must capture. */
export function patternFault(pattern: string, groups?: number): string | undefined {
  const compiled = compilePythonPattern(pattern);
  if ('error' in compiled) return `This is not a valid regular expression: ${compiled.error}.`;
  if (groups === undefined || compiled.groups === groups) return undefined;
  return `The pattern needs exactly ${groups} capture group, and has ${compiled.groups}.`;
}

export const PATTERN_HINT =
  "Use Python's syntax, in single quotes; (?:...) groups without capturing.";
