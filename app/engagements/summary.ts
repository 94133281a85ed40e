import { deadlineOf, onlyRecorded } from '../../core/engagement/budget.ts';
import type { Scope } from '../../core/engagement/manifest.ts';
import type { Engagement } from '../../core/engagement/store.ts';
import { type Approval, tallyApprovals } from '../../core/journal/approvals.ts';
import { timestamp } from '../../core/journal/entry.ts';
import { type CloneState, cloneStates } from './running.ts';

export interface EngagementSummary {
  id: string;
  label: string;
  /** The manifest that it was defined from. */
  file: string;
  /** The live store's folder. */
  evidence: string;
  scope: Scope;
  only_recorded: string[];
  /** When `agent_budget` ends the work. */
  deadline: string | null;
  clones: CloneState[];
  entries: number;
  pending: Approval[];
}

export async function summarise(engagement: Engagement): Promise<EngagementSummary> {
  const { id, file, scope, journal } = engagement;
  const entries = await journal.entries();
  const deadline = new Date(deadlineOf(scope.manifest, entries));
  return {
    ...{ id, label: scope.manifest.label, file, evidence: journal.folder, scope },
    only_recorded: onlyRecorded(scope.manifest),
    deadline: Number.isNaN(deadline.getTime()) ? null : timestamp(deadline),
    clones: await cloneStates(engagement),
    entries: entries.length,
    pending: tallyApprovals(entries).approvals.filter(({ status }) => status === 'pending'),
  };
}
