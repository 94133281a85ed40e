import { withEntries } from '../../../core/model/path/footing.ts';
import { isShell } from '../../../core/model/path/step.ts';
import type { DesignState } from '../state/store.ts';

/** The guest from which the path goes on. A step that only finds a password does not move it. */
export function latestShell({ analysis, listing }: DesignState): string {
  const taken = withEntries(analysis.path, listing.steps);
  return taken.findLast(({ entry }) => isShell(entry?.gives))?.to ?? analysis.outline.foothold;
}
