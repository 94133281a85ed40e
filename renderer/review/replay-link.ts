import { createContext, useContext } from 'react';
import type { ReplayAnchors } from '../../core/replay/types.ts';
import { type ReplayTarget, showReplay } from '../frame/navigation.ts';
import type { Subject } from './ReviewToolbar.tsx';

type OpenInReplay = (at?: Pick<ReplayTarget, 'wall' | 'goal'>) => void;

/** Replay opens what is under review by its lasting name, and holds it to the same anchors. */
export function replayOf({ archive, path }: Subject, anchors?: ReplayAnchors): OpenInReplay {
  return (at) => showReplay(archive ?? path, { ...at, anchors });
}

export const ReplayLink = createContext<OpenInReplay | undefined>(undefined);

export function useReplayLink(): OpenInReplay {
  const open = useContext(ReplayLink);
  if (!open) throw new Error('This part belongs inside a review.');
  return open;
}
