import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import type { YamlSource } from '../../../core/model/definition/yaml-source.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { listAt } from '../../../core/model/edit/change.ts';
import type { Analysis } from '../state/analysis.ts';
import type { Selection } from '../state/store.ts';
import { blockEnd } from './text-positions.ts';

function startOf({ validation }: Analysis, loc: Loc): number {
  return validation.source.spanOf([...loc], true).offset;
}

function lastStartingBy<T>(
  items: readonly T[],
  offset: number,
  start: (item: T) => number,
): T | undefined {
  const started = items.map((item) => ({ item, at: start(item) })).filter(({ at }) => at <= offset);
  return started.sort((a, b) => a.at - b.at).at(-1)?.item;
}

/** The first and last line of the block at `loc`. */
function linesAt(source: YamlSource, text: string, loc: Loc): [number, number] {
  const { offset } = source.spanOf([...loc], true);
  return [source.positionAt(offset).line, source.positionAt(blockEnd(text, offset)).line];
}

/** The lines of each selected node, rule or link. */
export function linesOfSelection(
  analysis: Analysis,
  { names, rule, link }: Selection,
): [number, number][] {
  if (!analysis.isReadable) return [];
  const { source } = analysis.validation;
  return names.flatMap((name): [number, number][] => {
    const node = analysis.outline.nodes.get(name);
    if (!node) return [];
    const linked = 'interfaces' in node && node.interfaces.find(({ network }) => network === link);
    const loc = linked ? linked.loc : rule === undefined ? node.loc : [...node.loc, 'acl', rule];
    return [linesAt(source, analysis.texts.range, loc)];
  });
}

/** The lines of the goal that is open in the inspector. */
export function linesInChallenges(
  { challenges, texts }: Analysis,
  { inChallenges: loc }: Selection,
): [number, number][] {
  const { source, isReadable } = challenges;
  if (!isReadable || loc?.length !== 4 || valueAt(source.value, loc) === undefined) return [];
  return [linesAt(source, texts.challenges, loc)];
}

/** A caret in the indentation belongs to what follows it. */
function pastIndentation(text: string, offset: number): number {
  return offset + (/^[ -]*/.exec(text.slice(offset, offset + 200))?.[0].length ?? 0);
}

/** The goal, or else the challenge, that is written at `offset` of challenges.yaml. */
export function challengePartAt({ challenges, texts }: Analysis, offset: number): Loc {
  const { source } = challenges;
  const caret = pastIndentation(texts.challenges, offset);
  const start = (loc: Loc): number => source.spanOf([...loc], true).offset;
  const itemAt = (list: Loc): Loc | undefined =>
    lastStartingBy(
      listAt(source.value, list).map((_, index) => [...list, index]),
      caret,
      start,
    );
  const challenge = itemAt(['challenges']) ?? ['challenges', 0];
  const goal = itemAt([...challenge, 'goals']);
  return goal && caret <= blockEnd(texts.challenges, start(goal)) ? goal : challenge;
}

/** What is declared on the line that holds `offset`. */
export function selectionAt(analysis: Analysis, offset: number): Pick<Selection, 'names' | 'rule'> {
  const { outline, texts } = analysis;
  const caret = pastIndentation(texts.range, offset);
  const holds = (loc: Loc): boolean => caret <= blockEnd(texts.range, startOf(analysis, loc));
  const node = lastStartingBy([...outline.nodes.values()], caret, ({ loc }) =>
    startOf(analysis, loc),
  );
  if (!node || !holds(node.loc)) return { names: [] };
  const acl = [...node.loc, 'acl'];
  const rule = lastStartingBy([...listAt(outline.data, acl).keys()], caret, (index) =>
    startOf(analysis, [...acl, index]),
  );
  return {
    names: [node.name],
    rule: rule !== undefined && holds([...acl, rule]) ? rule : undefined,
  };
}
