import type { ReplayAnchors } from '../../core/analysis/replay/types.ts';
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
