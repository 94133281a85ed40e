import { isAlias, isCollection, isMap, isNode, isScalar, isSeq } from 'yaml';
import { isMapping, valueAt } from '../definition/yaml-source.ts';
import { releaseAnchors, spellOut } from './aliases.ts';
import { blockSlot, insertInBlock, removeFromBlock } from './block-edits.ts';
import { type Change, changedData, moved } from './change.ts';
import { insertInFlow, removeFromFlow } from './flow-edits.ts';
import {
  fitsInline,
  formatFlowPair,
  formatInline,
  formatKey,
  itemLines,
  pairLines,
} from './format.ts';
import {
  type Collection,
  type Entry,
  entriesOf,
  locate,
  type Place,
  type Source,
  spanOf,
} from './source.ts';
import { replaceSpan, type TextEdit } from './text-edit.ts';
import { replaceValue } from './value-edits.ts';

/** `again` marks edits that only clear the way: the change is to be tried anew on their result. */
export interface Attempt {
  edits: TextEdit[];
  again?: boolean;
}

function addPairs(source: Source, map: Collection, pairs: [string, unknown][]): TextEdit {
  const { style } = source;
  const end = map.items.length;
  if (map.flow) {
    const written = pairs.map(([key, value]) => formatFlowPair(key, value, style));
    return insertInFlow(source, map, end, written);
  }
  const lines = pairs.map(([key, value]) => pairLines(key, value, style));
  return insertInBlock(source, map, end, lines);
}

function addItems(source: Source, list: Collection, values: unknown[], index: number): TextEdit {
  const { style } = source;
  if (list.flow) {
    const written = values.map((value) => formatInline(value, style));
    return insertInFlow(source, list, index, written);
  }
  const model = list.items.at(-1);
  const lines = values.map((value) => {
    const followsModel = isMap(model) && isMapping(value) && Object.keys(value).length > 0;
    return itemLines(value, style, followsModel ? Boolean(model.flow) : fitsInline(value, style));
  });
  return insertInBlock(source, list, index, lines);
}

/** A key inherited through `<<` can only go by writing the merge out without it. */
function dropInherited(source: Source, entries: Entry[], keys: Set<unknown>): TextEdit[] {
  const merge = entries.find(({ key }) => key === '<<')?.value;
  if (!merge) return [];
  const inherited = Object.entries(
    Object.assign({}, ...[merge.toJS(source.document)].flat().reverse()),
  );
  const kept = inherited.filter(([key]) => !keys.has(key));
  return kept.length === inherited.length
    ? []
    : [spellOut(source, merge, Object.fromEntries(kept))];
}

function remove(source: Source, place: Place, node: Collection, keys: Set<unknown>): Attempt {
  const entries = entriesOf(source.text, node);
  const isDoomed = (entry: Entry): boolean => keys.has(entry.key);
  const released = releaseAnchors(source, entries.filter(isDoomed));
  const clearing = released.length > 0 ? released : dropInherited(source, entries, keys);
  if (clearing.length > 0) return { edits: clearing, again: true };
  if (node.flow) return { edits: removeFromFlow(source, node, isDoomed) };
  return { edits: removeFromBlock(source, node, place.entry, isDoomed) };
}

function move(source: Source, list: Collection, from: number, to: number): Attempt {
  const { text } = source;
  const entries = entriesOf(text, list);
  // An alias that ended up above its anchor would no longer resolve.
  const passed = entries.slice(Math.min(from, to), Math.max(from, to) + 1);
  const released = passed.flatMap((entry) => releaseAnchors(source, [entry]));
  if (released.length > 0) return { edits: released, again: true };
  const slots = list.flow ? entries : entries.map((_, index) => blockSlot(text, list, index));
  const written = slots.map(({ start, end }) => text.slice(start, end));
  const texts = moved(written, from, to);
  return {
    edits: slots.map(({ start, end }, index) => replaceSpan(start, end, texts[index] ?? '')),
  };
}

function editCollection(source: Source, place: Place, change: Change): Attempt | undefined {
  const { node } = place;
  if (!isMap(node) && !isSeq(node)) return undefined;
  if (change.op === 'remove') return remove(source, place, node, new Set(change.keys));
  // An empty `[]` or `{}` is written afresh, in the style that suits its new content.
  if (node.items.length === 0) return undefined;
  if (change.op === 'extend' && isMap(node)) {
    return { edits: [addPairs(source, node, Object.entries(change.entries))] };
  }
  if (change.op === 'insert' && isSeq(node)) {
    return { edits: [addItems(source, node, change.values, change.index ?? node.items.length)] };
  }
  if (change.op === 'move') return move(source, node, change.from, change.to);
  if (change.op !== 'rename') return undefined;
  const key = entriesOf(source.text, node).find((entry) => entry.key === change.from)?.keyNode;
  if (!key) return { edits: [] };
  const { start, end } = spanOf(source.text, key);
  return { edits: [replaceSpan(start, end, formatKey(change.to))] };
}

/** The text edits that carry out one change. */
export function editsForChange(source: Source, change: Change): Attempt {
  const place = locate(source, change.loc);
  const { node, depth } = place;
  const missingKey = change.loc[depth];
  const replacesNode = change.op === 'set' && missingKey === undefined;
  if (isAlias(node) && !replacesNode) return { edits: [spellOut(source, node)], again: true };

  const inCollection = missingKey === undefined && editCollection(source, place, change);
  if (inCollection) return inCollection;

  const value = changedData(valueAt(source.data, change.loc.slice(0, depth)), change, depth);
  if (missingKey !== undefined && isCollection(node) && node.items.length > 0) {
    const child = valueAt(value, [missingKey]);
    if (child === undefined) return { edits: [] };
    const edit = isMap(node)
      ? addPairs(source, node, [[String(missingKey), child]])
      : addItems(source, node, [child], node.items.length);
    return { edits: [edit] };
  }
  const replaced = isNode(node) && !isScalar(node) ? [spanOf(source.text, node)] : [];
  const released = releaseAnchors(source, replaced);
  if (released.length > 0) return { edits: released, again: true };
  return { edits: replaceValue(source, place, value) };
}
