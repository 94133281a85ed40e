/** How one window has arranged one eval. It outlives a reload, and a trip to Replay. */
import { useViewState } from '../window/view-state.ts';
import type { Arrangement } from './grid/arrange.ts';

export type EvalTab = 'samples' | 'progress' | 'search' | 'two-samples' | 'two-evals' | 'checks';

export interface Arranged extends Arrangement {
  tab: EvalTab;
  /** The keys of the rows to compare: two at most. */
  picked: string[];
  /** The key of the row whose details are open. */
  detailed?: string;
  /** The search as it is typed, and as it was last sent. */
  typed: string;
  sought: string;
  /** The eval that it is compared with. */
  other?: string;
}

export type Arrange = (change: Partial<Arranged>) => void;

const AT_FIRST: Arranged = {
  tab: 'samples',
  filter: '',
  subset: 'all',
  closed: [],
  picked: [],
  typed: '',
  sought: '',
};

export function useArranged(location: string): [Arranged, Arrange] {
  const [arranged, set] = useViewState(`eval:${location}`, AT_FIRST);
  return [arranged, (change) => set({ ...arranged, ...change })];
}
