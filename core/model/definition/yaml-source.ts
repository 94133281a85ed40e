import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { type Finding, type Loc, type Locator, quote, type Span } from './diagnostics.ts';
import { LIMITS } from './limits.ts';
import { OCTAL, plainValue, type ScalarValue } from './yaml-scalars.ts';
import { NO_BREAK_SPACE, parseSyntax, TOO_DEEP } from './yaml-syntax.ts';

/** A YAML file's data, and the way back from any part of it to the text. */
export interface YamlSource extends Locator {
  /** Aliases share their anchor's objects, so this must not be changed in place. */
  value: unknown;
  findings: Finding[];
  /** The scalar at `loc` as it was typed, if it has no quotes. */
  unquotedText(loc: Loc): string | undefined;
  /** The tag, such as `!reset`, on the value at `loc`. */
  tagAt(loc: Loc): string | undefined;
}

export type Mapping = Record<string, unknown>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const asMapping = (value: unknown): Mapping => (isMapping(value) ? value : {});

export function valueAt(data: unknown, loc: Readonly<Loc>): unknown {
  let value = data;
  for (const key of loc) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Mapping)[key];
  }
  return value;
}

interface Entry {
  key: ParsedNode;
  value: ParsedNode | null;
}

interface Anchored {
  node: ParsedNode;
  value: unknown;
  values: number;
  characters: number;
  height: number;
}

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;

function spanOfNode({ range: [start, end] }: ParsedNode): Span {
  return { offset: start, length: end - start };
}

/** Turns syntax into data. An alias is counted at its full size but never copied. */
class Resolver {
  readonly findings: Finding[] = [];
  readonly targets = new Map<ParsedNode, ParsedNode>();
  private readonly anchors = new Map<string, Anchored>();
  private readonly loc: Loc = [];
  private values = 0;
  private characters = 0;
  private deepest = 0;
  private refused = false;
  private readonly keepText: boolean;

  constructor(keepText: boolean) {
    this.keepText = keepText;
  }

  resolve(node: ParsedNode | null): unknown {
    if (!node || this.refused) return null;
    if (isAlias(node)) return this.follow(node, node.source);
    if (node.tag && node.tag !== '!' && !STANDARD_TAG.test(node.tag) && !this.keepText) {
      this.report(node, `The tag ${quote(node.tag)} is not supported.`, 'Write a plain value.');
    }
    if (!node.anchor) return this.convert(node);
    const { values, characters, deepest } = this;
    this.anchors.delete(node.anchor);
    this.deepest = 0;
    const value = this.convert(node);
    this.anchors.set(node.anchor, {
      node,
      value,
      values: this.values - values,
      characters: this.characters - characters,
      height: this.deepest - this.loc.length,
    });
    this.deepest = Math.max(deepest, this.deepest);
    return value;
  }

  private report(node: ParsedNode, message: string, hint: string, more?: Partial<Finding>): void {
    const span = spanOfNode(node);
    this.findings.push({ code: 'yaml-syntax', loc: [...this.loc], span, message, hint, ...more });
  }

  private count(node: ParsedNode, values: number, characters: number, height: number): void {
    this.values += values;
    this.characters += characters;
    this.deepest = Math.max(this.deepest, this.loc.length + height);
    if (this.deepest > LIMITS.depth) {
      this.refused = true;
      this.report(node, TOO_DEEP.message, TOO_DEEP.hint, TOO_DEEP);
    } else if (this.values > LIMITS.values || this.characters > LIMITS.characters) {
      this.refused = true;
      const limit = `${LIMITS.values} values or ${LIMITS.characters} characters`;
      const message = `With its aliases expanded, the file holds more than ${limit}.`;
      const hint = 'Look for aliases to lists that are themselves made of aliases.';
      this.report(node, message, hint, { code: 'expansion-too-large' });
    }
  }

  private follow(alias: ParsedNode, name: string): unknown {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      const message = `The alias ${quote(`*${name}`)} has no complete anchor before it.`;
      this.report(alias, message, 'Define the anchor first, or put quotes around the value.');
      return null;
    }
    this.targets.set(alias, anchored.node);
    this.count(alias, anchored.values, anchored.characters, anchored.height);
    return anchored.value;
  }

  private convert(node: ParsedNode): unknown {
    this.count(node, 1, isScalar(node) ? node.source.length : 0, 0);
    if (isMap(node)) return this.convertMap(node);
    if (isSeq(node)) return node.items.map((item, index) => this.resolveAt(index, item));
    return this.convertScalar(node as Scalar.Parsed);
  }

  private resolveAt(step: string | number, node: ParsedNode | null): unknown {
    this.loc.push(step);
    const value = this.resolve(node);
    this.loc.pop();
    return value;
  }

  private convertScalar(node: Scalar.Parsed): ScalarValue {
    const text = node.source;
    const typed = node.tag ? /:(int|float|bool|null)$/.test(node.tag) : node.type === 'PLAIN';
    const value = typed ? plainValue(text) : text;
    if (this.keepText) return value === null ? null : text;
    if (typeof value === 'number' && OCTAL.test(text) && value !== Number(text)) {
      const message = `With its leading zero, ${text} is octal and reads as ${value}.`;
      const hint = `Write "${text}" in quotes for text, or drop the zero for a number.`;
      this.report(node, message, hint, { code: 'octal-number', severity: 'warning' });
    }
    return value;
  }

  private convertMap(map: YAMLMap.Parsed): Mapping {
    const own = new Map<string, unknown>();
    const merged: [string, unknown][] = [];
    for (const { key, value } of map.items) {
      if (!isScalar(key)) {
        const hint = 'A value that starts with "{{" needs quotes: "{{name}}".';
        this.report(key ?? map, 'A key must be plain text.', hint);
      } else if (key.source.startsWith('\u00a0')) {
        this.report(key, NO_BREAK_SPACE.message, NO_BREAK_SPACE.hint);
      } else if (isMergeKey(key)) {
        for (const source of [this.resolve(value)].flat()) {
          if (isMapping(source)) for (const entry of Object.entries(source)) merged.push(entry);
          else this.report(key, '"<<" merges mappings only.', 'Give it an alias to a mapping.');
        }
      } else if (own.has(key.source)) {
        const message = `Duplicate key ${quote(key.source)}: this mapping has it already.`;
        const hint = 'Keep one of the two. If this starts a new list item, put "- " before it.';
        this.report(key, message, hint, { loc: [...this.loc, key.source] });
      } else {
        own.set(key.source, this.resolveAt(key.source, value));
      }
    }
    for (const [key, value] of merged) if (!own.has(key)) own.set(key, value);
    return Object.fromEntries(own);
  }
}

function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.type === 'PLAIN' && key.source === '<<';
}

function lineStartsOf(text: string): number[] {
  const starts = [text.startsWith('\ufeff') ? 1 : 0];
  for (const match of text.matchAll(/\r\n?|\n/g)) starts.push(match.index + match[0].length);
  return starts;
}

/**
 * Reads YAML 1.1 with its anchors and merge keys, within `LIMITS`. With `keepText`, every scalar
 * but null stays the text that was typed, and tags are ignored.
 */
export function readYaml(text: string, { keepText = false } = {}): YamlSource {
  const { root, findings } = parseSyntax(text);
  const resolver = new Resolver(keepText);
  const value = resolver.resolve(root);
  const target = (node: ParsedNode | null | undefined): ParsedNode | null | undefined =>
    node && (resolver.targets.get(node) ?? node);
  const indexes = new Map<ParsedNode, Map<string, Entry>>();
  let lineStarts: number[] | undefined;

  function entriesOf(map: YAMLMap.Parsed): Map<string, Entry> {
    let index = indexes.get(map);
    if (index) return index;
    index = new Map();
    indexes.set(map, index);
    for (const pair of map.items) if (isScalar(pair.key)) index.set(pair.key.source, pair);
    const merge = target(index.get('<<')?.value);
    for (const source of (isSeq(merge) ? merge.items : [merge]).map(target)) {
      if (!isMap(source)) continue;
      for (const [key, entry] of entriesOf(source)) if (!index.has(key)) index.set(key, entry);
    }
    return index;
  }

  /** The entry at `loc`, or the nearest one above it that exists. */
  function find(loc: Loc): Entry | undefined {
    let found: Entry | undefined = root ? { key: root, value: root } : undefined;
    for (const step of loc) {
      const parent = target(found?.value);
      const item = isSeq(parent) ? parent.items[Number(step)] : undefined;
      const next = isMap(parent)
        ? entriesOf(parent).get(String(step))
        : item && { key: item, value: item };
      if (!next) break;
      found = next;
    }
    return found;
  }

  return {
    value,
    findings: [...findings, ...resolver.findings],
    spanOf(loc: Loc, atKey = false): Span {
      const entry = find(loc);
      if (!entry) return { offset: 0, length: 0 };
      const span = spanOfNode(atKey || !entry.value ? entry.key : entry.value);
      if (span.length === 0) return spanOfNode(entry.key);
      // Underlining a whole block would bury the problems inside it.
      const lineLength = text.slice(span.offset, span.offset + span.length).search(/[\r\n]/);
      return lineLength < 0 ? span : { offset: span.offset, length: lineLength };
    },
    positionAt(offset: number): { line: number; col: number } {
      lineStarts ??= lineStartsOf(text);
      let [low, high] = [0, lineStarts.length - 1];
      while (low < high) {
        const middle = Math.ceil((low + high) / 2);
        if ((lineStarts[middle] ?? 0) <= offset) low = middle;
        else high = middle - 1;
      }
      return { line: low + 1, col: Math.max(1, offset - (lineStarts[low] ?? 0) + 1) };
    },
    tagAt: (loc: Loc): string | undefined => target(find(loc)?.value)?.tag,
    unquotedText(loc: Loc): string | undefined {
      const node = target(find(loc)?.value);
      return isScalar(node) && node.type === 'PLAIN' ? node.source : undefined;
    },
  };
}
