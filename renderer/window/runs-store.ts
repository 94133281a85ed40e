import { create } from 'zustand';
import type { RunSummary } from '../../core/format/run/state.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';

const useRunList = create<{ runs: RunSummary[] }>(() => ({ runs: [] }));

/** Every build and run, newest first, whichever process started it. */
export function useRuns(): RunSummary[] {
  return useRunList((list) => list.runs);
}

export function watchRuns(): () => void {
  return follow<RunSummary[]>({
    open: (signal) => api.runs.watch(undefined, { signal }),
    each: (runs) => useRunList.setState({ runs }),
  });
}
