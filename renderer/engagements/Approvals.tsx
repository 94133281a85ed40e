import { Check, Undo2, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { Decision } from '../../core/engagement/approvals.ts';
import type { WatchedEngagement } from '../../core/engagement/steps.ts';
import type { Approval } from '../../core/verify/vault/approvals.ts';
import { api } from '../api/client.ts';
import { Button, formatAgo, TextField, ToneIcon, toastFailure } from '../ui/index.ts';
import { useKept } from '../window/kept.ts';

/** Long enough to notice that another command has come under the pointer. */
const SETTLE_MS = 700;

/** Controls and direction marks are spelled out, so that a command cannot pass for another. */
function visible(command: string): string {
  return command.replace(
    /[\p{Cc}\p{Cf}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

interface RequestProps {
  id: string;
  approval: Approval;
  /** Its place in its list. It cannot be approved just after that has changed. */
  place: number;
  by: string;
}

function Request({ id, approval, place, by }: RequestProps): ReactNode {
  const { request_id: request, request_seq, clone, command, requested, status } = approval;
  const [settledAt, setSettledAt] = useState<number>();
  const [isDecided, setDecided] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSettledAt(place), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [place]);
  const decide = (state: Decision['state']) => (): void => {
    setDecided(true);
    api.engagements.decide({ id, request, request_seq, state, by }).catch((error) => {
      setDecided(false);
      toastFailure(error);
    });
  };
  const isPending = status === 'pending';
  return (
    <div className="engagement-request" data-testid={isPending ? 'request' : 'grant'}>
      <div>
        <code>{visible(command)}</code>
        <small className="faint">
          on {clone}, asked {formatAgo(Date.parse(requested) / 1000)}
          {!isPending && approval.by && `, approved by ${approval.by}`}
        </small>
      </div>
      {isPending ? (
        <>
          <Button icon={X} disabled={isDecided} onClick={decide('denied')}>
            Deny
          </Button>
          <Button
            icon={Check}
            variant="primary"
            disabled={isDecided || settledAt !== place}
            onClick={decide('granted')}
          >
            Approve once
          </Button>
        </>
      ) : (
        <Button icon={Undo2} disabled={isDecided} onClick={decide('withdrawn')}>
          Withdraw
        </Button>
      )}
    </div>
  );
}

export function Approvals({ engagement }: { engagement: WatchedEngagement }): ReactNode {
  const { id, pending, approved } = engagement;
  const [by, setBy] = useKept('engagements:decider', '');
  const requests = (approvals: Approval[]): ReactNode =>
    approvals.map((approval, place) => (
      <Request key={approval.request_seq} id={id} approval={approval} place={place} by={by} />
    ));
  return (
    <>
      {pending.length > 0 && (
        <section
          className="review-card engagement-pending"
          data-look="warn"
          aria-label="Pending approvals"
        >
          <div className="actions">
            <strong>
              <ToneIcon tone="warn" size={17} />{' '}
              {formatCount(pending.length, 'command waits', 'commands wait')} for approval
            </strong>
            <span className="spacer" />
            <TextField
              aria-label="Your name"
              placeholder="Your name, for the journal"
              maxLength={200}
              value={by}
              onValue={setBy}
            />
          </div>
          {requests(pending)}
        </section>
      )}
      {approved.length > 0 && (
        <section className="review-card" aria-label="Unused grants">
          <h3>Approved, and not run yet</h3>
          {requests(approved)}
        </section>
      )}
    </>
  );
}
