import type { ReactNode } from 'react';
import type { TimestampReport, Withholding } from '../../core/verify/report.ts';
import { api, bridge } from '../api/client.ts';
import { Button, CopyButton, Dialog, Facts, toastFailure } from '../ui/index.ts';
import { showReview } from '../window/navigation.ts';
import { WithholdingSummary } from './WithholdFields.tsx';

export interface Sealed {
  file: string;
  signer: string;
  publicKeyFile: string;
  timestamp?: TimestampReport;
  withholding?: Withholding;
}

function Copyable({ text, label }: { text: string; label: string }): ReactNode {
  return (
    <span className="actions">
      <code>{text}</code>
      <CopyButton text={text} label={`Copy ${label}`} />
    </span>
  );
}

interface Props {
  /** What was made. */
  noun: 'file' | 'vault';
  sealed: Sealed;
  onClose(): void;
}

export function HandOver({ noun, sealed, onClose }: Props): ReactNode {
  const { file, signer, publicKeyFile, timestamp, withholding } = sealed;
  const review = (): void => {
    onClose();
    showReview(file);
  };
  const footer = (
    <>
      {bridge && (
        <Button onClick={() => api.shell.reveal({ path: file }).catch(toastFailure)}>
          Show the {noun}
        </Button>
      )}
      <Button onClick={review}>See it as a reviewer</Button>
      <Button variant="primary" onClick={onClose}>
        Done
      </Button>
    </>
  );
  return (
    <Dialog
      title="Sealed"
      description={`Send the ${noun}. Send your public key, or its fingerprint, by another route.`}
      width={760}
      onClose={onClose}
      footer={footer}
    >
      <Facts
        facts={{
          [noun === 'file' ? 'File' : 'Vault']: (
            <Copyable text={file} label={`the ${noun}'s path`} />
          ),
          'Public key': <Copyable text={publicKeyFile} label="the key's path" />,
          Fingerprint: <Copyable text={signer} label="the fingerprint" />,
          ...(timestamp && { Stamped: `${timestamp.time}, by ${timestamp.authority}` }),
        }}
      />
      {withholding && <WithholdingSummary withholding={withholding} />}
    </Dialog>
  );
}
