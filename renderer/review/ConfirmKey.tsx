import { BadgeCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, CopyButton } from '../ui/index.ts';

interface ConfirmKeyProps {
  fingerprint: string;
  onConfirm(): void;
}

/** A forger's key fits a forgery, and the studio cannot tell by which route a key came. */
export function ConfirmKey({ fingerprint, onConfirm }: ConfirmKeyProps): ReactNode {
  return (
    <section className="review-card" data-look="warn" aria-label="Confirm the key">
      <h3>Whose key is this?</h3>
      <p>
        It made the signature, but a forger would send a key that does too. Ask the signer for the
        fingerprint that <code>range-studio keys list</code> shows them, by another route than the
        evidence came.
      </p>
      <div className="actions">
        <code className="review-fingerprint" data-testid="fingerprint">
          {fingerprint.replace(/.{8}(?!$)/g, '$& ')}
        </code>
        <CopyButton text={fingerprint} label="Copy the fingerprint" />
      </div>
      <div className="actions">
        <Button icon={BadgeCheck} onClick={onConfirm}>
          The signer confirmed this fingerprint
        </Button>
      </div>
    </section>
  );
}
