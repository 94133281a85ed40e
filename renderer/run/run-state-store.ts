import { useEffect } from 'react';
import { create } from 'zustand';
import type { RunEvent } from '../../core/format/run/events.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { emptyRun, foldRun, type RunState } from './fold.ts';

// Often enough to look live, seldom enough that a flood of output cannot starve the window.
const REDRAW_MS = 80;

const useStates = create<{ states: Map<string, RunState> }>(() => ({ states: new Map() }));
const followed = new Map<string, { watchers: number; stop(): void }>();

function publish(id: string, state: RunState | undefined): void {
  const states = new Map(useStates.getState().states);
  if (state) states.set(id, state);
  else states.delete(id);
  useStates.setState({ states });
}

function followRun(id: string): () => void {
  let state = emptyRun;
  let redraw: ReturnType<typeof setTimeout> | undefined;
  const stop = follow<RunEvent[]>({
    open: (signal) => api.runs.events({ id }, { signal }),
    each(events, first) {
      state = events.reduce(foldRun, first ? emptyRun : state);
      redraw ??= setTimeout(
        () => {
          redraw = undefined;
          publish(id, state);
        },
        first ? 0 : REDRAW_MS,
      );
    },
  });
  return () => {
    stop();
    clearTimeout(redraw);
    publish(id, undefined);
  };
}

/** A part of a run's folded events. All who watch one run share one stream. */
export function useRunState<T>(id: string, select: (state: RunState) => T): T {
  useEffect(() => {
    const entry = followed.get(id) ?? { watchers: 0, stop: followRun(id) };
    followed.set(id, entry);
    entry.watchers += 1;
    return () => {
      entry.watchers -= 1;
      if (entry.watchers > 0) return;
      followed.delete(id);
      entry.stop();
    };
  }, [id]);
  return useStates(({ states }) => select(states.get(id) ?? emptyRun));
}
