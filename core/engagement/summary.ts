import type { Scope } from '../../core/format/engagement.ts';
import { timestamp } from '../format/journal/entry.ts';
import { damageText } from '../storage/journal/damage.ts';
import type { Approval } from '../verify/vault/approvals.ts';
import { standingApprovals } from './approvals.ts';
import { deadlineOf, onlyRecorded } from './budget.ts';
import { isConnected } from './clones/links.ts';
import type { CloneState } from './clones/states.ts';
import { cloneStates } from './clones/states.ts';
import type { Step } from './progress.ts';
import { lastVault, nextStep } from './progress.ts';
import type { Engagement } from './store.ts';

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
  links: 'none' | 'closed' | 'open';
  entries: number;
  /** Where the journal's chain first breaks. */
  damage: { line: number; message: string } | null;
  pending: Approval[];
  /** Grants that have not been used. */
  approved: Approval[];
  vault: ReturnType<typeof lastVault>;
  next: Step;
}

async function linksState(engagement: Engagement): Promise<EngagementSummary['links']> {
  if (!engagement.scope.manifest.links?.length) return 'none';
  return (await isConnected(engagement)) ? 'open' : 'closed';
}

export async function summarise(engagement: Engagement): Promise<EngagementSummary> {
  const { id, file, scope, journal } = engagement;
  const entries = await journal.entries();
  const damage = await journal.damage();
  const deadline = new Date(deadlineOf(scope.manifest, entries));
  const approvals = standingApprovals(entries);
  const clones = await cloneStates(engagement);
  const links = await linksState(engagement);
  return {
    id,
    label: scope.manifest.label,
    file,
    evidence: journal.folder,
    scope,
    only_recorded: onlyRecorded(scope.manifest),
    deadline: Number.isNaN(deadline.getTime()) ? null : timestamp(deadline),
    clones,
    links,
    entries: entries.length,
    damage: damage && { line: damage.line, message: damageText(damage) },
    pending: approvals.filter(({ status }) => status === 'pending'),
    approved: approvals.filter(({ status }) => status === 'approved'),
    vault: lastVault(entries),
    next: nextStep({
      entries,
      clones,
      needsConnecting: links === 'closed',
      isOutOfTime: deadline.getTime() <= Date.now(),
    }),
  };
}
