import { useCallback, useEffect, useState } from 'react';
import type { OpenRecording } from '../../core/analysis/replay/open-recording.ts';
import { api } from '../api/client.ts';
import { useGivenAnchors } from '../review/given-anchors.ts';
import { type Task, useTask } from '../review/use-task.ts';
import { terminalFontLoaded } from '../terminal/appearance.ts';
import { toastFailure } from '../ui/index.ts';
import type { ReplayTarget } from '../window/navigation.ts';
import { pickGoal } from './pick.ts';
import { keepPlace, restorePlace } from './place.ts';
import { createReplayStore, type ReplayStore, takeSummary } from './replay-state.ts';

export interface Opened {
  task: Task<OpenRecording>;
  store?: ReplayStore;
}

/** Each new target is read and checked anew, even at the same location. */
export function useRecording(target: ReplayTarget | undefined): Opened {
  const anchors = useGivenAnchors(target?.location);
  const task = useTask<OpenRecording>(
    useCallback(
      async (signal) => {
        if (!target) return (async function* () {})();
        await terminalFontLoaded();
        return api.replay.open({ location: target.location, anchors }, { signal });
      },
      [target, anchors],
    ),
  );
  const { result } = task;
  const [store, setStore] = useState<ReplayStore>();
  const isCurrent = result !== undefined && store?.getState().recording.id === result.id;
  useEffect(() => {
    if (!result) return;
    if (store && isCurrent) return takeSummary(store, result);
    const fresh = createReplayStore(result);
    if (!restorePlace(fresh)) {
      if (target?.wall !== undefined) fresh.setState({ wall: target.wall });
      if (target?.goal) void pickGoal(fresh, target.goal.challenge, target.goal.id);
    }
    api.replay
      .findings({ location: result.notebook })
      .then((findings) => fresh.setState({ findings }), toastFailure);
    setStore(fresh);
  }, [result, store, isCurrent, target]);
  useEffect(() => store && keepPlace(store), [store]);
  return { task, store: isCurrent ? store : undefined };
}
