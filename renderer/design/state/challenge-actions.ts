import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { addGoal, duplicateItem } from '../../../core/model/edit/challenge-operations.ts';
import { assignment, listAt } from '../../../core/model/edit/change.ts';
import { changeFile, perform, refresh, replaceTexts } from './editing.ts';
import { select, useDesign } from './store.ts';

function countAt(loc: Loc): number {
  return listAt(useDesign.getState().analysis.challenges.source.value, loc).length;
}

/** Opens a challenge or a goal beside the given nodes, with its text in the editor. */
export function showChallenges(loc: Loc = ['challenges', 0], names: readonly string[] = []): void {
  const { range, texts, tabs } = useDesign.getState();
  const file = range.names.challenges;
  if (texts[file])
    useDesign.setState({ tabs: tabs.includes(file) ? tabs : [...tabs, file], activeFile: file });
  select(names, { inChallenges: loc });
}

/** Keeps the selected host, in whose form the goal may be listed. */
export function openInPlace(loc: Loc): void {
  showChallenges(loc, useDesign.getState().selection.names);
}

export function createGoal(challenge: number, type: string, host?: string): void {
  const goals = ['challenges', challenge, 'goals'];
  if (perform(addGoal(challenge, type, host))) openInPlace([...goals, countAt(goals) - 1]);
}

export function duplicate(loc: Loc): void {
  if (perform(duplicateItem(loc))) openInPlace([...loc.slice(0, -1), Number(loc.at(-1)) + 1]);
}

/** A file with no challenge is invalid, so the last one takes the file with it. */
export function removeChallenge(position: number): void {
  if (countAt(['challenges']) > 1) changeFile(assignment(['challenges', position], undefined));
  else {
    replaceTexts({ [useDesign.getState().range.names.challenges]: '' });
    refresh(true);
  }
  showChallenges(['challenges', Math.max(0, position - 1)]);
}

export function removeGoal(loc: Loc): void {
  if (changeFile(assignment(loc, undefined))) openInPlace(loc.slice(0, 2));
}
