import { BadgeCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/index.ts';

interface ConfirmOriginProps {
  anchor: 'log' | 'binding' | 'hash';
  /** What it matches, such as "this record". */
  evidence: string;
  onConfirm(): void;
}

/** An anchor that was handed over with its evidence could have been rewritten with it. */
export function ConfirmOrigin({ anchor, evidence, onConfirm }: ConfirmOriginProps): ReactNode {
  return (
    <section className="review-card" data-look="warn" aria-label={`Confirm the ${anchor}`}>
      <h3>Whose {anchor} is this?</h3>
      <p>
        It matches {evidence}, but a forger would send a {anchor} that does too. It counts only if
        it is your own, or came by another route than the evidence did.
      </p>
      <div className="actions">
        <Button icon={BadgeCheck} onClick={onConfirm}>
          It is mine, or came by another route
        </Button>
      </div>
    </section>
  );
}
