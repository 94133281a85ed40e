import { useEffect, useRef } from 'react';
import type { ReplayAnchors } from '../../core/analysis/replay/types.ts';
import { toastFailure } from '../ui/index.ts';
import { useNavigation } from '../window/navigation.ts';
import { useViewState, writeViewState } from '../window/view-state.ts';
import type { Subject } from './ReviewToolbar.tsx';

const keyOf = (location: string | undefined): string => `anchors:${location}`;

/** The name by which Replay opens it, which outlasts an unpacked copy. */
export const lastingName = ({ archive, path }: Subject): string => archive ?? path;

export function giveAnchors(location: string, anchors: ReplayAnchors | undefined): void {
  writeViewState(keyOf(location), anchors);
}

/** The same object for as long as they are the same, so that nothing is verified again in vain. */
export function useGivenAnchors(location: string | undefined): ReplayAnchors | undefined {
  return useViewState<ReplayAnchors | undefined>(keyOf(location), undefined)[0];
}

/** Hands over each key or binding that is dropped while the caller is mounted. It may throw. */
export function useDroppedAnchor(take: (text: string, path: string) => void): void {
  const latest = useRef(take);
  latest.current = take;
  useEffect(
    () =>
      useNavigation.subscribe(({ anchor }, before) => {
        try {
          if (anchor && anchor !== before.anchor) latest.current(anchor.text, anchor.path);
        } catch (error) {
          toastFailure(error);
        }
      }),
    [],
  );
}
