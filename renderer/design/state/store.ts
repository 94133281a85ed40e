import { create } from 'zustand';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import type { Texts } from '../../../core/model/edit/history.ts';
import type { RangeTexts } from '../../../core/model/edit/operation.ts';
import type { Step } from '../../../core/model/path/step.ts';
import type { RangeFolder } from '../../../core/storage/workspace/range-folder.ts';
import {
  NOTHING_OPEN,
  unsavedFiles,
  type WorkingState,
} from '../../../core/storage/workspace/working-copy.ts';
import { type Analysis, analyse, type Flaw, type Surroundings } from './analysis.ts';

export interface Selection {
  names: readonly string[];
  /** One rule of the selected router. */
  rule?: number;
  /** The segment at the far end of one link of the selected guest. */
  link?: string;
  /** The challenge or goal that is open in the inspector, by its place in challenges.yaml. */
  inChallenges?: Loc;
  /** The other side follows it. */
  madeIn: 'canvas' | 'text' | 'elsewhere';
}

export type PanelName = 'problems' | 'path' | 'matrix' | 'pivots' | 'plan';

/** What is in the range's folder, as it was last looked at. */
export interface Listing {
  files: readonly string[];
  goalTypes: readonly string[];
  steps: readonly Step[];
  /** Why any of its own recipes and steps cannot be used. */
  flaws: readonly Flaw[];
}

/** The texts are the truth, and the rest is derived from them. */
export interface DesignState extends WorkingState {
  range: RangeFolder;
  listing: Listing;
  /** The last text of each file that was deleted on disk while it was open. */
  deleted: Texts;
  analysis: Analysis;
  selection: Selection;
  tabs: readonly string[];
  activeFile: string;
  /** A place for the editor to go to. Each request is a new object. */
  caret?: { line: number; col: number };
  sides: 'canvas' | 'both' | 'text';
  panel: PanelName | undefined;
  showsReach: boolean;
  /** The id of the pivot path that is traced on the canvas. */
  tracedPath?: string;
  renaming?: string;
  /** A line of the attack path that waits for its step to be chosen. */
  stepLine?: { from: string; to: string };
}

export function rangeTexts({
  range: { names },
  texts,
}: Pick<DesignState, 'range' | 'texts'>): RangeTexts {
  const text = (file: string): string => texts[file] ?? '';
  return {
    range: text(names.range),
    challenges: text(names.challenges),
    collectors: text(names.collectors),
    studio: text(names.studio),
  };
}

export function surroundingsOf({
  range: { names },
  texts,
  saved,
  listing,
}: Pick<DesignState, 'range' | 'texts' | 'saved' | 'listing'>): Required<Surroundings> {
  const own: string[] = Object.values(names);
  return {
    goalTypes: listing.goalTypes,
    steps: listing.steps,
    flaws: listing.flaws,
    scripts: Object.fromEntries(Object.entries(texts).filter(([file]) => !own.includes(file))),
    savedRange: saved[names.range]?.text ?? '',
  };
}

export function freshState(
  range: RangeFolder,
  working: WorkingState,
  listing: Listing = { files: [], goalTypes: [], steps: [], flaws: [] },
): Omit<DesignState, 'sides' | 'showsReach'> {
  const { texts, saved } = working;
  const analysis = analyse(
    rangeTexts({ range, texts }),
    undefined,
    true,
    surroundingsOf({ range, texts, saved, listing }),
  );
  const { names } = range;
  const companions = [names.challenges, names.collectors].filter((file) => saved[file]?.digest);
  return {
    ...working,
    range,
    analysis,
    deleted: {},
    listing,
    selection: { names: [], madeIn: 'elsewhere' },
    tabs: [names.range, ...companions],
    activeFile: names.range,
    panel: analysis.problems.some(({ severity }) => severity === 'error')
      ? 'problems'
      : analysis.path.length > 0
        ? 'path'
        : undefined,
    caret: undefined,
    tracedPath: undefined,
    renaming: undefined,
    stepLine: undefined,
  };
}

const NO_RANGE = {
  folder: '',
  definition: '',
  names: { range: '', challenges: '', collectors: '', studio: '' },
};

/** In a narrower window, neither the canvas nor the text could be read beside the other. */
const WIDTH_FOR_BOTH_SIDES = 1100;

export const useDesign = create<DesignState>(() => ({
  ...freshState(NO_RANGE, NOTHING_OPEN),
  sides: globalThis.innerWidth < WIDTH_FOR_BOTH_SIDES ? 'canvas' : 'both',
  showsReach: false,
}));

/** Every file that a save would write has a tab, but for the one that the canvas keeps. */
export function tabsWithEdits(state: DesignState): string[] {
  const edited = unsavedFiles(state).filter((file) => file !== state.range.names.studio);
  return [...new Set([...state.tabs, ...edited])];
}

export function select(names: readonly string[], more: Partial<Selection> = {}): void {
  useDesign.setState({ selection: { names, madeIn: 'elsewhere', ...more }, tracedPath: undefined });
}
