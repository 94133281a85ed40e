import { BadgeCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/index.ts';

/** A log that lies beside its records could have been rewritten with them. */
export function ConfirmLog({ onConfirm }: { onConfirm(): void }): ReactNode {
  return (
    <section className="review-card" data-look="warn" aria-label="Confirm the log">
      <h3>Whose log is this?</h3>
      <p>
        It matches its records, but a forger would send a log that does too. It anchors them only if
        it is your own, or came by another route than they did.
      </p>
      <div className="actions">
        <Button icon={BadgeCheck} onClick={onConfirm}>
          It is mine, or came by another route
        </Button>
      </div>
    </section>
  );
}
