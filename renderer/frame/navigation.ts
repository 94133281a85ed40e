import { create } from 'zustand';
import type { ReplayAnchors } from '../../core/replay/types.ts';
import { api } from '../api/client.ts';
import { dismissFailures, toast, toastFailure } from '../ui/toasts.tsx';
import { changeRecents } from './preferences.ts';

export type ViewName = 'welcome' | 'design' | 'run' | 'replay' | 'review' | 'engagements';

export interface ReplayTarget {
  location: string;
  anchors?: ReplayAnchors;
  wall?: number;
  /** A goal to open on. `challenge` is its challenge's place among the record's. */
  goal?: { challenge: number; id: string };
}

/** Each `show…` call stores a new object, so an effect on it runs again even for the same path. */
export interface Navigation {
  view: ViewName;
  design?: { path: string; file?: string; line?: number };
  run?: { id: string };
  replay?: ReplayTarget;
  review?: { location: string };
  /** The key or binding last dropped, for whatever Review is showing. */
  anchor?: { path: string; text: string };
}

export const useNavigation = create<Navigation>(() => ({ view: 'welcome' }));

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
  changeRecents({ opened: { kind: 'record', path: location } });
}

export function showReview(location: string): void {
  useNavigation.setState({ view: 'review', review: { location } });
  changeRecents({ opened: { kind: 'record', path: location } });
}

function anchorReview(path: string, text: string): void {
  if (useNavigation.getState().review)
    useNavigation.setState({ view: 'review', anchor: { path, text } });
  else
    toast('That is a key or a binding. Open the evidence first, then drop it again.', {
      tone: 'info',
    });
}

/** Opens a path in the view that suits it, or says why none does. Never rejects. */
export async function openPath(path: string): Promise<void> {
  try {
    const found = await api.shell.identify({ path });
    dismissFailures();
    if (found.kind === 'range') showDesign(found.path);
    else if (found.kind === 'capture' || found.kind === 'cast') showReplay(found.path);
    else if (found.kind === 'anchor') anchorReview(found.path, found.text ?? '');
    else showReview(found.path);
  } catch (error) {
    toastFailure(error);
  }
}
