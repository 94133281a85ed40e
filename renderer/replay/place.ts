/** Where the analyst was in a recording, which a reload comes back to. */
import { readViewState, writeViewState } from '../window/view-state.ts';
import type { ReplayState, ReplayStore } from './replay-state.ts';

type Place = Partial<ReplayState>;

const KEY = 'replay-places';
/** By notebook. Each is used once: opening a recording anew starts anew. */
const left = new Map(readViewState<[string, Place][]>(KEY));
const shown = new Set<ReplayStore>();

/** Says whether there was a place to come back to. */
export function restorePlace(store: ReplayStore): boolean {
  const { notebook } = store.getState().recording;
  const place = left.get(notebook);
  if (place) store.setState({ sidebar: undefined, ...place });
  return left.delete(notebook);
}

/** Returns how to stop. */
export function keepPlace(store: ReplayStore): () => void {
  shown.add(store);
  return () => void shown.delete(store);
}

window.addEventListener('pagehide', () => {
  const places = [...shown].map((store) => {
    const { recording, findings: _, playing: __, editing: ___, ...place } = store.getState();
    return [recording.notebook, { ...place, searches: 0 }];
  });
  writeViewState(KEY, places);
});
