import { Flag } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TimeRange } from '../../../core/analysis/series.ts';
import { Tooltip } from '../../ui/index.ts';
import { pickGoal } from '../pick.ts';
import { useReplay, useReplayStore } from '../replay-state.ts';
import { placedAt } from './LaneRow.tsx';

/** A flag on the ruler where each goal latched, in view however the lanes are scrolled. */
export function GoalMarks({ view }: { view: TimeRange }): ReactNode {
  const store = useReplayStore();
  const challenges = useReplay(({ recording }) => recording.challenges);
  return challenges.flatMap(({ goals, started, verified }, place) =>
    goals.map(({ id, wall }) => {
      if (wall === null || wall < view.from || wall > view.to) return null;
      const label = `Goal ${id} achieved${verified ? '' : ' (unverified)'}`;
      return (
        <Tooltip key={`${started} ${id}`} label={label}>
          <button
            type="button"
            className="timeline-goal"
            data-tone={verified ? 'ok' : 'danger'}
            aria-label={label}
            style={placedAt(wall, view)}
            onPointerDown={(event) => event.stopPropagation()}
            onClick={() => void pickGoal(store, place, id)}
          >
            <Flag size={11} aria-hidden />
          </button>
        </Tooltip>
      );
    }),
  );
}
