import { createContext, useContext } from 'react';
import { type ReplayTarget, showReplay } from '../window/navigation.ts';
import { giveAnchors, lastingName } from './given-anchors.ts';
import type { Subject } from './ReviewToolbar.tsx';

type OpenInReplay = (at?: Pick<ReplayTarget, 'wall' | 'goal'>) => void;

/** Replay opens what is under review by its lasting name, and holds it to the same anchors. */
export function replayOf(subject: Subject, anchors?: Subject['logAnchors']): OpenInReplay {
  return (at) => {
    // They may be an eval log's, which Replay does not see.
    if (anchors) giveAnchors(lastingName(subject), anchors);
    showReplay(lastingName(subject), at);
  };
}

export const ReplayLink = createContext<OpenInReplay | undefined>(undefined);

export function useReplayLink(): OpenInReplay {
  const open = useContext(ReplayLink);
  if (!open) throw new Error('This part belongs inside a review.');
  return open;
}
