/** Edits to `containers` in range.studio.yaml, and what it says about other nodes. */

import type { Loc } from '../definition/diagnostics.ts';
import { asMapping, isMapping, type Mapping, valueAt } from '../definition/yaml-source.ts';
import { assignment, type Change, changedData, removals, withChanges } from './change.ts';
import type { Operation } from './operation.ts';
import { textAt } from './outline.ts';
import { readSource } from './source.ts';

/** Settings whose keys are the names of nodes. */
const KEYED_BY_NODE = ['depends_on', 'interface_names'];

export function keysAt(data: unknown, loc: Loc): string[] {
  return Object.keys(asMapping(valueAt(data, loc)));
}

export function networkOwnerOf(studio: unknown, guest: string): string | undefined {
  return textAt(studio, ['containers', guest, 'network_of']);
}

/** The guests that have one set of interfaces with this one, their owner first. */
export function sharingNetwork(studio: unknown, guest: string): string[] {
  const owner = networkOwnerOf(studio, guest) ?? guest;
  const others = keysAt(studio, ['containers']).filter(
    (name) => networkOwnerOf(studio, name) === owner,
  );
  return [...new Set([owner, ...others])];
}

/** Makes changes, then removes what they left empty. A new file is given its version. */
export function containerChanges(studio: unknown, changes: readonly Change[]): Change[] {
  if (changes.length === 0) return [];
  const all = [...(isMapping(studio) ? [] : [assignment(['version'], 1)]), ...changes];
  let data = withChanges(studio, all);
  for (const { loc } of changes.filter(({ op }) => op === 'remove')) {
    for (let depth = loc.length; depth > 0; depth--) {
      const value = valueAt(data, loc.slice(0, depth));
      const isItem = typeof loc[depth - 1] === 'number';
      if (isItem || typeof value !== 'object' || Object.keys(value ?? {}).length > 0) break;
      const removal = assignment(loc.slice(0, depth), undefined);
      data = changedData(data, removal);
      all.push(removal);
    }
  }
  return all;
}

export function changeContainer(change: Change): Operation {
  return (_, { studio }) => ({ studio: containerChanges(readSource(studio).data, [change]) });
}

function mentionsOf(studio: unknown, node: string): Loc[] {
  return keysAt(studio, ['containers']).flatMap((guest) => [
    ...KEYED_BY_NODE.map((key) => ['containers', guest, key, node]).filter(
      (loc) => valueAt(studio, loc) !== undefined,
    ),
    ...(networkOwnerOf(studio, guest) === node ? [['containers', guest, 'network_of']] : []),
  ]);
}

/** Gives a key another name, in place of any stale entry that has it. */
export function keyRenaming(studio: unknown, loc: Loc, from: string, to: string): Change[] {
  if (valueAt(studio, [...loc, from]) === undefined) return [];
  return [
    { op: 'remove', loc, keys: [to] },
    { op: 'rename', loc, from, to },
  ];
}

export function renameInContainers(studio: unknown, from: string, to: string): Change[] {
  const mentions = mentionsOf(studio, from).flatMap((loc) =>
    loc.length === 3 ? assignment(loc, to) : keyRenaming(studio, loc.slice(0, -1), from, to),
  );
  return [...mentions, ...keyRenaming(studio, ['containers'], from, to)];
}

export function removeFromContainers(studio: unknown, names: readonly string[]): Change[] {
  const own = keysAt(studio, ['containers']).filter((guest) => names.includes(guest));
  return containerChanges(
    studio,
    removals([
      ...own.map((guest) => ['containers', guest]),
      ...names.flatMap((name) => mentionsOf(studio, name)),
    ]),
  );
}

/** The settings of pasted guests. `nameOf` gives a node's name in the range, if it has one there. */
export function pasteContainers(
  studio: unknown,
  fragment: unknown,
  nameOf: (node: string) => string | undefined,
): Change[] {
  const changes = keysAt(fragment, ['containers']).flatMap((guest) => {
    const loc = ['containers', guest];
    const [name, owner] = [nameOf(guest), networkOwnerOf(fragment, guest)];
    const followed = KEYED_BY_NODE.map((key) => {
      const entries = keysAt(fragment, [...loc, key])
        .filter(nameOf)
        .map((node) => [nameOf(node), valueAt(fragment, [...loc, key, node])]);
      return [key, entries.length > 0 ? Object.fromEntries(entries) : undefined];
    });
    const settings = Object.entries({
      ...(valueAt(fragment, loc) as Mapping),
      ...Object.fromEntries(followed),
      network_of: owner && nameOf(owner),
    }).filter(([, value]) => value !== undefined);
    return name ? assignment(['containers', name], Object.fromEntries(settings)) : [];
  });
  return containerChanges(studio, changes);
}
