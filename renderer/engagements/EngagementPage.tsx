import { type ReactNode, useEffect, useState } from 'react';
import type { EngagementSummary } from '../../app/engagements/summary.ts';
import type { EntryRow } from '../../core/journal/describe.ts';
import { api } from '../api/client.ts';
import { JournalTable } from '../review/JournalTable.tsx';
import { ListSection, ScopeSections } from '../review/ScopeSections.tsx';
import {
  Badge,
  CopyButton,
  Facts,
  formatCount,
  formatDateTime,
  Section,
  toastFailure,
} from '../ui/index.ts';
import { PendingApprovals } from './PendingApprovals.tsx';

interface Props {
  engagement: EngagementSummary;
}

function nextCommand({ id, clones }: EngagementSummary): string | undefined {
  if (clones.some(({ state }) => state === 'unprovisioned'))
    return `range-studio engagement provision ${id}`;
  return clones.some(({ state }) => state === 'stopped')
    ? `range-studio clone start ${id}`
    : undefined;
}

export function EngagementPage({ engagement }: Props): ReactNode {
  const { id, label, clones, pending, entries, evidence } = engagement;
  const [rows, setRows] = useState<EntryRow[]>([]);
  useEffect(() => {
    if (entries > 0)
      api.engagements.journal({ id }).then((all) => setRows(all.reverse()), toastFailure);
  }, [id, entries]);
  const next = nextCommand(engagement);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0}>
      <div className="review">
        <h2 className="review-verdict">{label}</h2>
        <PendingApprovals id={id} pending={pending} />
        <div className="review-badges">
          {clones.map(({ name, state, image, profile }) => (
            <div key={name} className="review-card" data-testid={`clone-${name}`}>
              <div className="actions">
                <b className="spacer">{name}</b>
                <Badge tone={state === 'running' ? 'ok' : 'neutral'}>{state}</Badge>
              </div>
              <code className="faint">{image || profile}</code>
            </div>
          ))}
        </div>
        {next && (
          <p className="actions muted">
            To go on:{' '}
            <span className="engagement-next">
              <code>{next}</code> <CopyButton text={next} />
            </span>
          </p>
        )}
        <section className="review-card">
          <h3>Journal, newest first</h3>
          <JournalTable folder={evidence} rows={rows} />
          {rows.length > 0 && rows.length < entries && (
            <p className="faint">of {formatCount(entries, 'entry', 'entries')}</p>
          )}
        </section>
      </div>
    </div>
  );
}

export function EngagementScope({
  engagement: { scope, deadline, only_recorded },
}: Props): ReactNode {
  const { operator, authorization } = scope.manifest;
  return (
    <div className="scroll">
      <Section title="Scope">
        <Facts
          facts={{
            Operator: operator,
            Authority: authorization,
            Ends: deadline && formatDateTime(Date.parse(deadline) / 1000),
          }}
        />
      </Section>
      <ScopeSections scope={scope} />
      <ListSection title="Recorded, not enforced" lines={only_recorded} />
    </div>
  );
}
