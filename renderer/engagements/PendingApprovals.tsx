import { Check, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Approval } from '../../core/journal/approvals.ts';
import { api } from '../api/client.ts';
import { Button, formatAgo, formatCount, TextField, ToneIcon, toastFailure } from '../ui/index.ts';

/** Controls and direction marks are spelled out, so that a command cannot pass for another. */
function visible(command: string): string {
  return command.replace(
    /[\p{Cc}\p{Cf}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export function PendingApprovals({ id, pending }: { id: string; pending: Approval[] }): ReactNode {
  const [by, setBy] = useState('');
  if (pending.length === 0) return null;
  const decide = (request: string, state: 'granted' | 'denied'): Promise<unknown> =>
    api.engagements.decide({ id, request, state, by }).catch(toastFailure);
  return (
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
          onChange={(event) => setBy(event.target.value)}
        />
      </div>
      {pending.map(({ request_id, clone, command, requested }) => (
        <div key={request_id} className="engagement-request" data-testid="request">
          <div>
            <code>{visible(command)}</code>
            <small className="faint">
              on {clone}, asked {formatAgo(Date.parse(requested) / 1000)}
            </small>
          </div>
          <Button icon={X} onClick={() => decide(request_id, 'denied')}>
            Deny
          </Button>
          <Button icon={Check} variant="primary" onClick={() => decide(request_id, 'granted')}>
            Approve once
          </Button>
        </div>
      ))}
    </section>
  );
}
