import { applyEdits, difference, type TextEdit } from './text-edit.ts';

/** The text of each file, by name. */
export type Texts = Readonly<Record<string, string>>;

interface Step {
  /** What takes each file to the other side of this step. */
  edits: Record<string, TextEdit>;
  /** Consecutive steps of one group, such as a burst of typing, are undone together. */
  group?: string;
}

export interface History {
  past: readonly Step[];
  future: readonly Step[];
}

export const emptyHistory: History = { past: [], future: [] };

const MAX_STEPS = 1000;

function applyStep(texts: Texts, step: Step): Texts {
  const changed = Object.entries(step.edits).map(([file, edit]) => [
    file,
    applyEdits(texts[file] ?? '', [edit]),
  ]);
  return { ...texts, ...Object.fromEntries(changed) };
}

function stepBetween(from: Texts, to: Texts, group?: string): Step {
  const files = Object.keys({ ...from, ...to }).filter((file) => from[file] !== to[file]);
  const edits = files.map((file) => [file, difference(from[file] ?? '', to[file] ?? '')]);
  return { edits: Object.fromEntries(edits), group };
}

export function record(history: History, before: Texts, after: Texts, group?: string): History {
  const last = history.past.at(-1);
  const continues = group !== undefined && last?.group === group;
  const origin = continues ? applyStep(before, last) : before;
  const earlier = continues ? history.past.slice(0, -1) : history.past.slice(1 - MAX_STEPS);
  return { past: [...earlier, stepBetween(after, origin, group)], future: [] };
}

export function undo(history: History, texts: Texts): { history: History; texts: Texts } {
  const step = history.past.at(-1);
  if (!step) return { history, texts };
  const restored = applyStep(texts, step);
  const future = [...history.future, stepBetween(restored, texts)];
  return { history: { past: history.past.slice(0, -1), future }, texts: restored };
}

export function redo(history: History, texts: Texts): { history: History; texts: Texts } {
  const mirrored = undo({ past: history.future, future: history.past }, texts);
  const { past, future } = mirrored.history;
  return { history: { past: future, future: past }, texts: mirrored.texts };
}
