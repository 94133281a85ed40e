import type { RunSummary } from '../../core/format/run/state.ts';
import { showView } from '../window/navigation.ts';
import { useViewState, writeViewState } from '../window/view-state.ts';

const KEY = 'engagement';

export function useChosenEngagement(): [string, (id: string) => void] {
  return useViewState(KEY, '');
}

export function showEngagement(id: string): void {
  writeViewState(KEY, id);
  showView('engagements');
}

/** The engagement that a run is a clone of, or is building an image for. */
export function engagementOfRun({ path, range }: RunSummary): string | undefined {
  const [, id, profile = ''] =
    /[\\/]engagements[\\/]([^\\/]+)[\\/]profiles[\\/]([^\\/]+)[\\/]range\.yaml$/.exec(path) ?? [];
  return range.slice(0, -9) === profile.slice(0, 36) ? id : undefined;
}
