import { create } from 'zustand';
import { failureOf } from '../../core/base/remote-failure.ts';
import { api } from '../api/client.ts';
import { dismissFailures, toast, toastFailure } from '../ui/toasts.tsx';
import { changeRecents } from './preferences.ts';
import { readViewState, writeViewState } from './view-state.ts';

export type ViewName = 'welcome' | 'design' | 'run' | 'replay' | 'review' | 'engagements' | 'evals';

export interface ReplayTarget {
  location: string;
  wall?: number;
  /** A goal to open on. `challenge` is its challenge's place among the record's. */
  goal?: { challenge: number; id: string };
  /** Its name in the eval that led here, to which a button leads back. */
  sample?: string;
  /** It was unpacked from a sealed eval, and lasts only while this page shows that. */
  isCopy?: boolean;
}

/** Each `show…` call stores a new object, so an effect on it runs again even for the same path. */
export interface Navigation {
  view: ViewName;
  design?: { path: string; file?: string; line?: number };
  run?: { id: string };
  replay?: ReplayTarget;
  review?: { location: string };
  /** A stored eval's id, or the path of an Inspect log or of a sealed eval. */
  evals?: {
    location: string;
    /** A public key that was dropped on it, until the view has taken it. */
    key?: { path: string; text: string };
  };
  /** The key or binding last dropped, for whatever Review is showing. */
  anchor?: { path: string; text: string };
}

export const useNavigation = create<Navigation>(
  () => readViewState('navigation') ?? { view: 'welcome' },
);

// The line that was asked for is gone to once, and not again at each reload.
useNavigation.subscribe(({ design, anchor: _, ...rest }) => {
  const kept = { ...rest, design: design && { path: design.path } };
  if (kept.replay?.isCopy) {
    kept.replay = undefined;
    if (kept.view === 'replay') kept.view = 'evals';
  }
  writeViewState('navigation', kept);
});

export function showView(view: ViewName): void {
  useNavigation.setState({ view });
}

/** With no path, shows Design's empty state, which offers the templates. */
export function showDesign(path?: string, at: { file?: string; line?: number } = {}): void {
  useNavigation.setState({ view: 'design', design: path ? { path, ...at } : undefined });
  if (path) changeRecents({ opened: { kind: 'range', path } });
}

export function showRun(id: string): void {
  useNavigation.setState({ view: 'run', run: { id } });
}

export function showReplay(location: string, at: Omit<ReplayTarget, 'location'> = {}): void {
  useNavigation.setState({ view: 'replay', replay: { location, ...at } });
  // An eval's samples would crowd out all else, and those of a sealed one are only copies.
  if (!at.sample) changeRecents({ opened: { kind: 'record', path: location } });
}

export function showReview(location: string): void {
  useNavigation.setState({ view: 'review', review: { location } });
  changeRecents({ opened: { kind: 'record', path: location } });
}

/** Of an eval's location: a stored eval's id is no path. */
export const isFile = (location: string): boolean => /[\\/]/.test(location);

export function showEval(location: string): void {
  useNavigation.setState({ view: 'evals', evals: { location } });
}

function anchorReview(path: string, text: string): void {
  const { view, evals, review } = useNavigation.getState();
  if (view === 'evals' && evals && isFile(evals.location) && text.includes('BEGIN PUBLIC KEY'))
    useNavigation.setState({ evals: { ...evals, key: { path, text } } });
  else if (review) useNavigation.setState({ view: 'review', anchor: { path, text } });
  else
    toast('That is a key or a binding. Open the evidence first, then drop it again.', {
      tone: 'info',
    });
}

/** The last verdict must not stay on screen, where it would be taken for that of what was refused. */
export function refuseToOpen(error: unknown): void {
  const { view } = useNavigation.getState();
  if (failureOf(error).code !== 'cancelled') {
    if (view === 'review' || view === 'replay') useNavigation.setState({ [view]: undefined });
    // Evals would only fall back on another eval, and its verdict.
    if (view === 'evals') useNavigation.setState({ view: 'review', review: undefined });
  }
  toastFailure(error);
}

/** Opens a path in the view that suits it, or says why none does. Never rejects. */
export async function openPath(path: string): Promise<void> {
  try {
    // Elsewhere, a log that came without its records anchors the evidence that is open.
    const isForEvals =
      useNavigation.getState().view === 'evals' && (await api.evals.isEval({ path }));
    const found = isForEvals ? undefined : await api.shell.identify({ path });
    dismissFailures();
    if (!found) showEval(path);
    else if (found.kind === 'range') showDesign(found.path);
    else if (found.kind === 'capture' || found.kind === 'cast') showReplay(found.path);
    else if (found.kind === 'anchor') anchorReview(found.path, found.text ?? '');
    else showReview(found.path);
  } catch (error) {
    refuseToOpen(error);
  }
}
