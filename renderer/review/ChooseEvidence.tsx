import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, Dialog, EmptyState } from '../ui/index.ts';
import { chooseAndOpen } from '../window/choose-path.ts';
import { openPath, showReview } from '../window/navigation.ts';
import { EntryForm } from './EntryForm.tsx';

function AddressForm({ onDone }: { onDone?(): void }): ReactNode {
  const open = (text: string): void => {
    const address = text.trim();
    onDone?.();
    if (address.startsWith('s3://')) showReview(address);
    else void openPath(address);
  };
  return (
    <EntryForm
      label="Address or path"
      placeholder="s3://bucket/prefix"
      action="Verify"
      onSubmit={open}
    />
  );
}

export function AddressDialog({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog
      title="Verify from S3"
      description="It is read with the AWS credentials that the studio was started with."
      onClose={onClose}
    >
      <AddressForm onDone={onClose} />
    </Dialog>
  );
}

export function ChooseEvidence(): ReactNode {
  const actions = (
    <div className="review-choices">
      <div className="actions">
        <Button variant="primary" onClick={() => chooseAndOpen()}>
          Open a folder…
        </Button>
        <Button onClick={() => chooseAndOpen('file')}>Open an archive or receipt…</Button>
      </div>
      <AddressForm />
    </div>
  );
  return (
    <EmptyState icon={ShieldCheck} title="Verify a record" actions={actions}>
      Drop a record, journal, vault, receipt or sealed eval on this window: a folder, a zip or a
      tar.gz, or a folder of many. An Inspect log is checked against its records. Nothing in it is
      run or changed.
    </EmptyState>
  );
}
