import { type MouseEvent, type ReactNode, useEffect, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { WatchedEngagement } from '../../core/engagement/steps.ts';
import type { EntryRow } from '../../core/format/journal/describe.ts';
import { api } from '../api/client.ts';
import { JournalTable } from '../review/JournalTable.tsx';
import { ListSection, ScopeSections } from '../review/ScopeSections.tsx';
import {
  Badge,
  Button,
  Facts,
  FailureNotice,
  formatDateTime,
  Section,
  toastFailure,
} from '../ui/index.ts';
import { Approvals } from './Approvals.tsx';
import { CommandForm } from './CommandForm.tsx';
import { Steps } from './Steps.tsx';
import { takeStep } from './take-step.ts';

const DAMAGE_HINT =
  'Nothing from there on can be relied on, no command is approved and no vault is sealed. Restore the journal from a copy, or go on under a new engagement id.';

interface Props {
  engagement: WatchedEngagement;
}

/** A double click's first half changes the page, so its second would land on another button. */
function dropRepeatedClick(event: MouseEvent): void {
  const button = event.target instanceof Element && event.target.closest('.button');
  if (event.detail < 2 || !button) return;
  event.preventDefault();
  event.stopPropagation();
}

function Clones({ engagement: { id, clones, activity } }: Props): ReactNode {
  const isBusy = activity !== null && !activity.failure;
  return (
    <div className="review-badges">
      {clones.map(({ name, state, image, profile }) => {
        const isRunning = state === 'running';
        return (
          <div key={name} className="review-card" data-testid={`clone-${name}`}>
            <div className="actions">
              <b className="spacer">{name}</b>
              <Badge tone={isRunning ? 'ok' : 'neutral'}>{state}</Badge>
            </div>
            <div className="actions">
              <code className="faint spacer truncate" title={image || profile}>
                {image || profile}
              </code>
              <Button
                size="small"
                aria-label={isRunning ? `Collect and stop ${name}` : `Start ${name}`}
                disabled={isBusy || state === 'unprovisioned'}
                onClick={() => takeStep(id, { step: isRunning ? 'stop' : 'start', clone: name })}
              >
                {isRunning ? 'Collect and stop' : 'Start'}
              </Button>
            </div>
          </div>
        );
      })}
    </div>
  );
}

export function EngagementPage({ engagement }: Props): ReactNode {
  const { id, label, entries, evidence, damage } = engagement;
  const [rows, setRows] = useState<EntryRow[]>([]);
  const damagedLine = damage?.line;
  useEffect(() => {
    if (entries > 0 || damagedLine)
      api.engagements.journal({ id }).then((all) => setRows(all.reverse()), toastFailure);
  }, [id, entries, damagedLine]);
  const unreadable = rows.flatMap((row) => (row.label === 'damaged' ? row.position : []));
  const earlier = (rows.at(-1)?.position ?? 1) - 1;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0} onClickCapture={dropRepeatedClick}>
      <div className="review">
        <h2 className="review-verdict">{label}</h2>
        {damage && (
          <FailureNotice
            failure={{ code: 'journal-damaged', message: damage.message, hint: DAMAGE_HINT }}
          />
        )}
        <Steps engagement={engagement} />
        <Clones engagement={engagement} />
        <Approvals engagement={engagement} />
        <CommandForm engagement={engagement} />
        <section className="review-card">
          <h3>Journal, newest first</h3>
          <JournalTable
            folder={evidence}
            rows={rows}
            broken={new Set([damagedLine, ...unreadable])}
          />
          {rows.length + earlier < entries && (
            <p className="faint">A command's start is left out once it has a result.</p>
          )}
          {earlier > 0 && (
            <p className="faint">and {formatCount(earlier, 'earlier entry', 'earlier entries')}</p>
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
            'Allowed by': authorization,
            Ends: deadline && formatDateTime(Date.parse(deadline) / 1000),
          }}
        />
      </Section>
      <ScopeSections scope={scope} />
      <ListSection title="Recorded, not enforced" lines={only_recorded} />
    </div>
  );
}
