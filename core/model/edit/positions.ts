import { STUDIO_FILE } from '../definition/studio-file.ts';
import { isMapping } from '../definition/yaml-source.ts';
import { type Change, valueAt } from './change.ts';
import { keyRenaming, removeFromContainers, renameInContainers } from './container-operations.ts';
import { syntaxError } from './edit-yaml.ts';
import type { Operation } from './operation.ts';
import { readSource } from './source.ts';

const KEYED_BY_NODE = ['positions', 'runtime'];

/** Records where nodes are drawn, in range.studio.yaml. */
export function placeNodes(corners: ReadonlyMap<string, { x: number; y: number }>): Operation {
  return (_, { studio }) => {
    const { data } = readSource(studio);
    const known = valueAt(data, ['positions']);
    const placed = [...corners].map(([name, { x, y }]) => [
      name,
      { x: Math.round(x), y: Math.round(y) },
    ]);
    const positions = { ...(isMapping(known) ? known : {}), ...Object.fromEntries(placed) };
    const value = isMapping(data) ? { ...data, positions } : { version: 1, positions };
    return { studio: [{ op: 'set', loc: [], value }] };
  };
}

/** Says how a guest runs, in range.studio.yaml. With no kind, it runs as the others do. */
export function setRuntime(name: string, kind: 'container' | 'vm' | undefined): Operation {
  return (_, { studio }) => {
    const { data } = readSource(studio);
    const known = valueAt(data, ['runtime']);
    const kinds = { ...(isMapping(known) ? known : {}), [name]: kind };
    const runtime = Object.values(kinds).some(Boolean) ? kinds : undefined;
    const value = isMapping(data) ? { ...data, runtime } : { version: 1, runtime };
    return { studio: [{ op: 'set', loc: [], value }] };
  };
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
