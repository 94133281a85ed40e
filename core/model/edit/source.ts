import {
  type CST,
  type Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import type { Loc } from '../definition/diagnostics.ts';
import { LIMITS } from '../definition/limits.ts';
import { plainValue } from '../definition/yaml-scalars.ts';
import type { Key } from './change.ts';
import { type Style, styleOf } from './format.ts';

export type Collection = YAMLMap | YAMLSeq;

/** A parsed text that remembers where each of its values is written. */
export interface Source {
  text: string;
  document: Document;
  /** Undefined when the text cannot be parsed within the limits; null when it is empty. */
  data: unknown;
  style: Style;
}

export interface Span {
  start: number;
  end: number;
}

/** A pair of a mapping or an item of a list, from its key or dash to the end of its value. */
export interface Entry extends Span {
  key: Key;
  keyNode?: Node;
  value: Node | undefined;
  /** Just past the colon or dash, and past any anchor or tag after it. */
  valueMark: number;
}

// Unquoted values are typed exactly as the validator types them.
const PLAIN_VALUES = { tag: '?', default: true, test: /^/, resolve: plainValue };

/** Edits walk the data with its aliases expanded, and an alias may even lead back to itself. */
function isWithinLimits(data: unknown): boolean {
  let values = 0;
  const fits = (value: unknown, depth: number): boolean => {
    if (++values > LIMITS.values || depth > LIMITS.depth) return false;
    const inner = typeof value === 'object' && value !== null ? Object.values(value) : [];
    return inner.every((one) => fits(one, depth + 1));
  };
  return fits(data, 0);
}

function parse(text: string): Source {
  // A lone carriage return ends a line in YAML, but not for this parser.
  const document = parseDocument(text.replace(/\r(?!\n)/g, '\n'), {
    schema: 'failsafe',
    customTags: [PLAIN_VALUES],
    merge: true,
    stringKeys: true,
    uniqueKeys: false,
    keepSourceTokens: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const source = { text, document, style: styleOf(text), data: undefined };
  try {
    if (document.errors.length > 0) return source;
    const data: unknown = document.toJS({ maxAliasCount: LIMITS.values });
    return isWithinLimits(data) ? { ...source, data } : source;
  } catch {
    // An alias with no anchor, or so many aliases that expanding them would exhaust memory.
    return source;
  }
}

function parseWithinLimits(text: string): Source {
  try {
    if (text.length <= LIMITS.bytes) return parse(text);
  } catch (error) {
    // The parser takes stack for each level of nesting.
    if (!(error instanceof RangeError)) throw error;
  }
  return { ...parse(''), text, data: undefined };
}

// An edit parses its result to check it, and the next edit starts from that same text.
let recent: Source[] = [];

export function readSource(text: string): Source {
  const source = recent.find((known) => known.text === text) ?? parseWithinLimits(text);
  recent = [source, ...recent.filter((known) => known !== source)].slice(0, 4);
  return source;
}

export function spanOf(text: string, node: Node): Span {
  const [start = 0, valueEnd = 0] = node.range ?? [];
  if (isCollection(node) && !node.flow) {
    return { start, end: entryAt(text, node, node.items.length - 1).end };
  }
  let end = valueEnd;
  // A block scalar's range runs on over the line breaks after it.
  while (end > start && /\s/.test(text[end - 1] ?? '')) end--;
  return { start, end };
}

function keyOf(pair: Pair): string {
  return String(isScalar(pair.key) ? pair.key.source : pair.key);
}

const MARKS = new Set(['seq-item-ind', 'map-value-ind', 'anchor', 'tag']);

function marksIn(tokens: CST.SourceToken[] | undefined): CST.SourceToken[] {
  return (tokens ?? []).filter((token) => MARKS.has(token.type));
}

export function entryAt(text: string, collection: Collection, index: number): Entry {
  const item = collection.items[index];
  const pair = isPair(item) ? item : undefined;
  const node = pair ? pair.value : item;
  const value = isNode(node) ? node : undefined;
  const keyNode = isNode(pair?.key) ? pair.key : undefined;
  const tokens = pair?.srcToken ?? (collection.srcToken as CST.BlockSequence).items[index];
  const leading = marksIn(tokens?.start);
  const lastMark = (pair ? marksIn(tokens?.sep) : leading).at(-1);
  const start = leading[0]?.offset ?? (keyNode ?? value)?.range?.[0] ?? 0;
  const valueMark = lastMark
    ? lastMark.offset + lastMark.source.length
    : (keyNode?.range?.[1] ?? start);
  const written = value && spanOf(text, value);
  const end = written && written.end > written.start ? written.end : valueMark;
  return { key: pair ? keyOf(pair) : index, keyNode, value, start, end, valueMark };
}

export function entriesOf(text: string, collection: Collection): Entry[] {
  return collection.items.map((_, index) => entryAt(text, collection, index));
}

function indexOfKey(collection: Collection, key: Key): number {
  if (isMap(collection)) return collection.items.findIndex((pair) => keyOf(pair) === key);
  return typeof key === 'number' && key < collection.items.length ? key : -1;
}

/** As much of a location as is written out: up to an alias, a merged key or a missing one. */
export interface Place {
  node: Node | undefined;
  /** The entry whose value is `node`, and the collection that holds it. Absent at the root. */
  entry?: Entry;
  parent?: Collection;
  /** How many keys of the location were followed. */
  depth: number;
}

export function locate({ text, document }: Source, loc: Loc): Place {
  let place: Place = { node: isNode(document.contents) ? document.contents : undefined, depth: 0 };
  for (const key of loc) {
    const parent = place.node;
    if (!isMap(parent) && !isSeq(parent)) break;
    const index = indexOfKey(parent, key);
    if (index < 0) break;
    const entry = entryAt(text, parent, index);
    place = { node: entry.value, entry, parent, depth: place.depth + 1 };
  }
  return place;
}
