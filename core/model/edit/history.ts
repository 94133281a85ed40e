import { mergeTexts } from './merge-texts.ts';
import { applyEdits, difference, type TextEdit } from './text-edit.ts';

/** The text of each file, by name. */
export type Texts = Readonly<Record<string, string>>;

interface Step {
  /** What takes each file to the other side of this step. */
  edits: Record<string, TextEdit>;
  /** Consecutive steps of one group, such as a burst of typing, are undone together. */
  group?: string;
  /** The texts that the edits apply to, if someone else has changed them since. */
  on?: Texts;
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
  const continues = group !== undefined && last?.group === group && !last.on;
  const origin = continues ? applyStep(before, last) : before;
  const earlier = continues ? history.past.slice(0, -1) : history.past.slice(1 - MAX_STEPS);
  const step = stepBetween(after, origin, group);
  return { past: Object.keys(step.edits).length > 0 ? [...earlier, step] : earlier, future: [] };
}

function anchored(steps: readonly Step[], on: Texts): readonly Step[] {
  const last = steps.at(-1);
  return last && !last.on ? [...steps.slice(0, -1), { ...last, on }] : steps;
}

/** Notes that someone else is changing `texts`. That is no step, so it is never undone. */
export function interrupt({ past, future }: History, texts: Texts): History {
  return { past: anchored(past, texts), future: anchored(future, texts) };
}

export interface Travel {
  history: History;
  texts: Texts;
  /** A file in which someone else has changed the step's lines, so that the step was skipped. */
  blockedIn?: string;
}

export function undo(history: History, texts: Texts): Travel {
  const step = history.past.at(-1);
  if (!step) return { history, texts };
  const on = step.on ?? texts;
  const before = applyStep(on, step);
  const earlier = history.past.slice(0, -1);
  const past = step.on ? anchored(earlier, before) : earlier;
  const restored = { ...texts };
  for (const file of Object.keys(step.edits)) {
    const { mine, theirs } = mergeTexts(on[file] ?? '', before[file] ?? '', texts[file] ?? '');
    if (mine !== theirs) return { history: { ...history, past }, texts, blockedIn: file };
    restored[file] = mine;
  }
  const future = [...history.future, stepBetween(restored, texts)];
  return { history: { past, future }, texts: restored };
}

export function redo(history: History, texts: Texts): Travel {
  const mirrored = undo({ past: history.future, future: history.past }, texts);
  const { past, future } = mirrored.history;
  return { ...mirrored, history: { past: future, future: past } };
}
