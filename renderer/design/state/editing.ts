import { formatCount } from '../../../core/base/quantities.ts';
import { renumbering } from '../../../core/model/edit/address-book.ts';
import { type Change, isSame } from '../../../core/model/edit/change.ts';
import { changeContainer } from '../../../core/model/edit/container-operations.ts';
import { redo, type Texts, undo } from '../../../core/model/edit/history.ts';
import {
  applyOperations,
  FILE_ROLES,
  type Operation,
  outlineOfText,
  type RangeTexts,
} from '../../../core/model/edit/operation.ts';
import { type Outline, outlineOf } from '../../../core/model/edit/outline.ts';
import type { QuickFix } from '../../../core/model/edit/quick-fixes.ts';
import { readSource } from '../../../core/model/edit/source.ts';
import { difference } from '../../../core/model/edit/text-edit.ts';
import { dismissFailures, toast, toastFailure } from '../../ui/toasts.tsx';
import { analyse, fileOf, textOf } from './analysis.ts';
import { roleOf } from './form-file.ts';
import { workingCopy } from './open-copy.ts';
import type { Problem } from './problem.ts';
import { sketchOf } from './sketch.ts';
import { type DesignState, rangeTexts, surroundingsOf, tabsWithEdits, useDesign } from './store.ts';

/** Typing is checked key by key while that takes less than this, and else once it pauses. */
const QUICK_ANALYSIS_MS = 120;
/** A range of this size is checked within a frame or two. */
const FEW_NODES = 60;
/** A pause this long ends an undo step. */
const TYPING_PAUSE_MS = 800;

/** Stands for the text of an analysis that is only partly up to date: no file holds a NUL. */
const UNCHECKED = '\0';

let pendingAnalysis: ReturnType<typeof setTimeout> | undefined;
let lastAnalysisMs = 0;

let burst = { id: 0, file: '', lastKeyAt: 0 };

/** Brings everything derived up to date with the texts. */
export function refresh(redraw = false): void {
  clearTimeout(pendingAnalysis);
  const state = useDesign.getState();
  const texts = rangeTexts(state);
  const surroundings = surroundingsOf(state);
  if (isSame([texts, surroundings.scripts], [state.analysis.texts, state.analysis.scripts])) return;
  const started = performance.now();
  const analysis = analyse(
    texts,
    state.analysis,
    redraw || state.analysis.texts.range === UNCHECKED,
    surroundings,
  );
  lastAnalysisMs = performance.now() - started;
  useDesign.setState({ analysis });
}

/** Makes one undoable step of new texts for some files. */
export function replaceTexts(changed: Texts, group?: string): void {
  workingCopy().edit(changed, group);
}

export function typeText(file: string, text: string): void {
  const now = performance.now();
  const continues = burst.file === file && now - burst.lastKeyAt < TYPING_PAUSE_MS;
  burst = { id: burst.id + (continues ? 0 : 1), file, lastKeyAt: now };
  replaceTexts({ [file]: text }, `typing ${burst.id}`);
  clearTimeout(pendingAnalysis);
  pendingAnalysis = setTimeout(refresh, lastAnalysisMs < QUICK_ANALYSIS_MS ? 0 : 150);
}

/** In a large range, the edit is painted on both sides first and checked straight afterwards. */
function showEdit(): void {
  const { analysis } = useDesign.getState();
  const { range } = rangeTexts(useDesign.getState());
  if (range === analysis.texts.range || analysis.outline.nodes.size <= FEW_NODES) {
    refresh(true);
    return;
  }
  const outline = currentOutline();

  useDesign.setState({
    analysis: {
      ...analysis,
      texts: { ...analysis.texts, range: UNCHECKED },
      outline,
      picture: sketchOf({ ...analysis, outline }, undefined, analysis.picture),
    },
  });
  requestAnimationFrame(() => setTimeout(refresh));
}

/** The outline of the text as it is now, even if the last keystroke has not been checked yet. */
export function currentOutline(): Outline {
  const state = useDesign.getState();
  const { data } = readSource(rangeTexts(state).range);
  return data === undefined ? state.analysis.outline : outlineOf(data);
}

/** Parses the text for editing ahead of time, as when the pointer heads for the canvas. */
export function prepareToEdit(): void {
  readSource(rangeTexts(useDesign.getState()).range);
}

/** The scripts that change with an edit, because they mention an address that it changed. */
function renumberedScripts(before: RangeTexts, after: RangeTexts, written: Texts): Texts {
  const scripts = { ...surroundingsOf(useDesign.getState()).scripts, ...written };
  const renumber = renumbering(outlineOfText(before.range), outlineOfText(after.range));
  if (!renumber) return {};
  const renumbered = Object.entries(scripts).map(([file, text]) => [file, renumber(text)] as const);
  return Object.fromEntries(renumbered.filter(([file, text]) => text !== scripts[file]));
}

/** Carries out operations as one undoable step. If one is refused, says why and returns false. */
export function perform(...operations: Operation[]): boolean {
  return performWithTexts({}, operations);
}

/** The same, with new texts for some open files in that step. */
export function performWithTexts(written: Texts, operations: Operation[]): boolean {
  const state = useDesign.getState();
  try {
    const before = rangeTexts(state);
    const after = applyOperations(before, operations);
    const changed = FILE_ROLES.filter((role) => after[role] !== before[role]);
    const scripts = renumberedScripts(before, after, written);
    replaceTexts({
      ...Object.fromEntries(changed.map((role) => [state.range.names[role], after[role]])),
      ...written,
      ...scripts,
    });
    const [first, ...more] = Object.keys(scripts);
    if (first) {
      useDesign.setState((now) => ({ tabs: tabsWithEdits(now) }));
      const others = more.length > 0 ? ` and ${formatCount(more.length, 'other file')}` : '';
      toast(`Addresses were also updated in ${first}${others}.`, { tone: 'info' });
    }
  } catch (error) {
    toastFailure(error);
    return false;
  }
  dismissFailures();
  showEdit();
  return true;
}

export function changeRange(...changes: Change[]): boolean {
  return perform(() => ({ range: changes }));
}

/** Changes the file that the change's location is in. */
export function changeFile(change: Change): boolean {
  const role = roleOf(change.loc);
  return perform(role === 'studio' ? changeContainer(change) : () => ({ [role]: [change] }));
}

function endOfChange(before = '', after = ''): DesignState['caret'] {
  const { offset, text } = difference(before, after);
  const lines = after.slice(0, offset + text.length).split(/\r\n?|\n/);
  return { line: lines.length, col: (lines.at(-1)?.length ?? 0) + 1 };
}

/** The history covers every file, so the one that a step changes is brought to the front. */
function travel(step: typeof undo, movesCaret: boolean): void {
  const { texts, tabs, activeFile, range } = useDesign.getState();
  burst.lastKeyAt = -Infinity;
  const next = workingCopy().travel(step);
  if (next.blockedIn) {
    const message = `That step was skipped: its lines in ${next.blockedIn} have since been changed elsewhere.`;
    toast(message, { tone: 'info' });
  }
  const others = Object.keys(texts).filter((file) => file !== range.names.studio);
  const changed = [activeFile, ...others].find((file) => texts[file] !== next.texts[file]);
  if (changed !== undefined) {
    useDesign.setState({
      tabs: tabs.includes(changed) ? tabs : [...tabs, changed],
      activeFile: changed,
      caret: movesCaret ? endOfChange(texts[changed], next.texts[changed]) : undefined,
    });
  }
  refresh(true);
}

export const undoEdit = (): void => travel(undo, false);
export const redoEdit = (): void => travel(redo, false);
export const undoInText = (): void => travel(undo, true);
export const redoInText = (): void => travel(redo, true);

export function applyFix(problem: Problem, fix: QuickFix): void {
  const { range, texts, analysis } = useDesign.getState();
  const file = fileOf(problem, range.names);
  // A fix points into the text that was checked, which typing may have left behind.
  if (texts[file] !== textOf(problem, analysis)) return;
  if ('operation' in fix) return void perform(fix.operation);
  try {
    replaceTexts({ [file]: fix.apply() });
  } catch (error) {
    toastFailure(error);
  }
  refresh();
}
