import type { Loc } from '../definition/diagnostics.ts';
import { asMapping, isMapping, type Mapping, valueAt } from '../definition/yaml-source.ts';

export type Key = string | number;

/** A change to a document's data. Missing mappings and lists on the way to `loc` are created. */
export type Change =
  | { op: 'set'; loc: Loc; value: unknown }
  /** Adds keys that the mapping at `loc` lacks. */
  | { op: 'extend'; loc: Loc; entries: Mapping }
  /** Without `index`, appends. */
  | { op: 'insert'; loc: Loc; values: unknown[]; index?: number }
  | { op: 'remove'; loc: Loc; keys: Key[] }
  | { op: 'move'; loc: Loc; from: number; to: number }
  | { op: 'rename'; loc: Loc; from: string; to: string };

export function listAt(data: unknown, loc: Loc): unknown[] {
  const value = valueAt(data, loc);
  return Array.isArray(value) ? value : [];
}

/** Every location that patterns such as `hosts.*.name` match. */
export function matchingLocs(data: unknown, ...patterns: string[]): Loc[] {
  return patterns.flatMap((pattern) => {
    let locs: Loc[] = [[]];
    for (const part of pattern.split('.')) {
      locs = locs.flatMap((loc) =>
        part === '*' ? listAt(data, loc).map((_, index) => [...loc, index]) : [[...loc, part]],
      );
    }
    return locs.filter((loc) => valueAt(data, loc) !== undefined);
  });
}

export function moved<T>(items: readonly T[], from: number, to: number): T[] {
  const result = [...items];
  result.splice(to, 0, ...result.splice(from, 1));
  return result;
}

/** Sets a value, or removes its key when the value is undefined. */
export function assignment(loc: Loc, value: unknown): Change {
  if (value !== undefined) return { op: 'set', loc, value };
  return { op: 'remove', loc: loc.slice(0, -1), keys: loc.slice(-1) };
}

/** Removes many places at once, ordered so that no removal shifts another's index. */
export function removals(locs: readonly Loc[]): Change[] {
  const doomed = new Set(locs.map((loc) => JSON.stringify(loc)));
  const byParent = new Map<string, Change & { op: 'remove' }>();
  for (const loc of locs) {
    if (loc.some((_, depth) => doomed.has(JSON.stringify(loc.slice(0, depth))))) continue;
    const parent = loc.slice(0, -1);
    const change = byParent.get(JSON.stringify(parent)) ?? { op: 'remove', loc: parent, keys: [] };
    change.keys.push(...loc.slice(-1));
    byParent.set(JSON.stringify(parent), change);
  }
  return [...byParent.values()].sort((a, b) => b.loc.length - a.loc.length);
}

function changedValue(value: unknown, change: Change): unknown {
  const items = Array.isArray(value) ? value : [];
  const entries = Object.entries(asMapping(value));
  switch (change.op) {
    case 'set':
      return change.value;
    case 'extend':
      return { ...Object.fromEntries(entries), ...change.entries };
    case 'insert': {
      const index = change.index ?? items.length;
      return [...items.slice(0, index), ...change.values, ...items.slice(index)];
    }
    case 'remove': {
      const keys = new Set(change.keys);
      if (Array.isArray(value)) return items.filter((_, index) => !keys.has(index));
      return isMapping(value) ? Object.fromEntries(entries.filter(([k]) => !keys.has(k))) : value;
    }
    case 'move':
      return moved(items, change.from, change.to);
    case 'rename':
      return Object.fromEntries(entries.map(([k, v]) => [k === change.from ? change.to : k, v]));
  }
}

/** What a change means: the data that the edited text must read as. Leaves `data` untouched. */
export function changedData(data: unknown, change: Change, depth = 0): unknown {
  const key = change.loc[depth];
  if (key === undefined) return changedValue(data, change);
  const child = changedData(valueAt(data, [key]), change, depth + 1);
  if (child === undefined) return data;
  if (typeof key === 'string') return { ...asMapping(data), [key]: child };
  const items = [...listAt(data, [])];
  items[key] = child;
  return items;
}

export function withChanges(data: unknown, changes: readonly Change[]): unknown {
  return changes.reduce((before, change) => changedData(before, change), data);
}

export function isSame(a: unknown, b: unknown): boolean {
  return differences(a, b, []).length === 0;
}

function listDifferences(before: unknown[], after: unknown[], loc: Loc): Change[] {
  if (before.length === after.length) {
    return after.flatMap((item, index) => differences(before[index], item, [...loc, index]));
  }
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && isSame(before[head], after[head])) head++;
  let tail = 0;
  while (tail < shorter - head && isSame(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const keys = [...before.keys()].slice(head, before.length - tail);
  const values = after.slice(head, after.length - tail);
  const changes: Change[] = [];
  if (values.length > 0) changes.push({ op: 'insert', loc, values, index: before.length - tail });
  if (keys.length > 0) changes.push({ op: 'remove', loc, keys });
  return changes;
}

/** The finest changes that turn one value into another, so that what is alike keeps its text. */
export function differences(before: unknown, after: unknown, loc: Loc): Change[] {
  if (Object.is(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after)) return listDifferences(before, after, loc);
  if (!isMapping(before) || !isMapping(after)) return [{ op: 'set', loc, value: after }];
  const wanted = Object.entries(after).filter(([, value]) => value !== undefined);
  const added = wanted.filter(([key]) => !Object.hasOwn(before, key));
  const keys = Object.keys(before).filter(
    (key) => before[key] !== undefined && valueAt(after, [key]) === undefined,
  );
  const changes = wanted
    .filter(([key]) => Object.hasOwn(before, key))
    .flatMap(([key, value]) => differences(before[key], value, [...loc, key]));
  if (added.length > 0) changes.push({ op: 'extend', loc, entries: Object.fromEntries(added) });
  if (keys.length > 0) changes.push({ op: 'remove', loc, keys });
  return changes;
}
