import { useCallback, useEffect, useState } from 'react';
import type { OpenRecording } from '../../core/replay/open-recording.ts';
import { api } from '../api/client.ts';
import { type Job, useJob } from '../review/use-job.ts';
import { tracedGoals } from '../score/trace-goal.ts';
import { terminalFontLoaded } from '../terminal/appearance.ts';
import { toastFailure } from '../ui/index.ts';
import { pickGoal } from './pick-goal.ts';
import { createReplayStore, type ReplayStore, takeSummary } from './replay-state.ts';

export interface Target {
  location: string;
  wall?: number;
}

export interface Opened {
  job: Job<OpenRecording>;
  store?: ReplayStore;
}

/** Each new target is read and checked anew, even at the same location. */
export function useRecording(target: Target | undefined): Opened {
  const job = useJob<OpenRecording>(
    useCallback(
      async (signal) => {
        if (!target) return (async function* () {})();
        await terminalFontLoaded();
        return api.replay.open(target, { signal });
      },
      [target],
    ),
  );
  const { result } = job;
  const [store, setStore] = useState<ReplayStore>();
  const isCurrent = result !== undefined && store?.getState().recording.id === result.id;
  useEffect(() => {
    if (!result) return;
    if (store && isCurrent) return takeSummary(store, result);
    const fresh = createReplayStore(result);
    if (target?.wall !== undefined) fresh.setState({ wall: target.wall });
    const traced = target && tracedGoals.get(target);
    if (traced) void pickGoal(fresh, traced.challenge, traced.id);
    api.replay
      .findings({ location: result.location })
      .then((findings) => fresh.setState({ findings }), toastFailure);
    setStore(fresh);
  }, [result, store, isCurrent, target]);
  return { job, store: isCurrent ? store : undefined };
}
