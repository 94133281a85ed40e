import { STUDIO_FILE } from '../definition/studio-file.ts';
import { asMapping, isMapping, type Mapping, valueAt } from '../definition/yaml-source.ts';
import { assignment, type Change, matchingLocs } from './change.ts';
import { keyRenaming, removeFromContainers, renameInContainers } from './container-operations.ts';
import { syntaxError } from './edit-yaml.ts';
import type { Operation } from './operation.ts';
import { readSource } from './source.ts';

const KEYED_BY_NODE = ['positions', 'runtime'];

/** Rewrites one section of range.studio.yaml. A new file is given its version. */
function changeSection(key: string, change: (known: Mapping) => Mapping | undefined): Operation {
  return (_, { studio }) => {
    const { data } = readSource(studio);
    const section = change(asMapping(valueAt(data, [key])));
    const value = { ...(isMapping(data) ? data : { version: 1 }), [key]: section };
    return { studio: [{ op: 'set', loc: [], value }] };
  };
}

/** Records where nodes are drawn. */
export function placeNodes(corners: ReadonlyMap<string, { x: number; y: number }>): Operation {
  const placed = [...corners].map(([name, { x, y }]) => [
    name,
    { x: Math.round(x), y: Math.round(y) },
  ]);
  return changeSection('positions', (known) => ({ ...known, ...Object.fromEntries(placed) }));
}

/** Says how a guest runs. With no kind, it runs as the others do. */
export function setRuntime(name: string, kind: 'container' | 'vm' | undefined): Operation {
  return changeSection('runtime', (known) => {
    const kinds = { ...known, [name]: kind };
    return Object.values(kinds).some(Boolean) ? kinds : undefined;
  });
}

export const forgetPositions: Operation = () => ({
  studio: [{ op: 'remove', loc: [], keys: ['positions'] }],
});

export function renameInStudio(studio: string, from: string, to: string): Change[] {
  const { data } = readSource(studio);
  if (data === undefined) throw syntaxError(STUDIO_FILE);
  return [
    ...KEYED_BY_NODE.flatMap((key) => keyRenaming(data, [key], from, to)),
    ...renameInContainers(data, from, to),
    ...matchingLocs(data, 'path.steps.*.from', 'path.steps.*.to')
      .filter((loc) => valueAt(data, loc) === from)
      .map((loc) => assignment(loc, to)),
  ];
}

export function removeFromStudio(studio: string, names: string[]): Change[] {
  const { data } = readSource(studio);
  const sections = KEYED_BY_NODE.filter((key) => names.some((name) => valueAt(data, [key, name])));
  return [
    ...sections.map((key): Change => ({ op: 'remove', loc: [key], keys: names })),
    ...removeFromContainers(data, names),
  ];
}
