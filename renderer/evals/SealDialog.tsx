import { type ReactNode, useId, useState } from 'react';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { api, bridge } from '../api/client.ts';
import {
  Button,
  CopyButton,
  Dialog,
  Facts,
  FailureNotice,
  Field,
  Form,
  Select,
  TextField,
  toastFailure,
} from '../ui/index.ts';
import { useKept } from '../window/kept.ts';
import { showReview } from '../window/navigation.ts';
import { useAnswer } from './use-answer.ts';
import { WithholdFields, WithholdingSummary, withholdRequest } from './WithholdFields.tsx';

type Sealed = Awaited<ReturnType<typeof api.evals.seal>>;

function Copyable({ text, label }: { text: string; label: string }): ReactNode {
  return (
    <span className="eval-copyable">
      <code>{text}</code>
      <CopyButton text={text} label={`Copy ${label}`} />
    </span>
  );
}

function HandOver({ sealed, onClose }: { sealed: Sealed; onClose(): void }): ReactNode {
  const { file, signer, publicKeyFile, timestamp, withholding } = sealed;
  const review = (): void => {
    onClose();
    showReview(file);
  };
  const footer = (
    <>
      {bridge && (
        <Button onClick={() => api.shell.reveal({ path: file }).catch(toastFailure)}>
          Show the file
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
      description="Send the file. Send your public key, or its fingerprint, by another route."
      width={760}
      onClose={onClose}
      footer={footer}
    >
      <Facts
        facts={{
          File: <Copyable text={file} label="the file's path" />,
          'Public key': <Copyable text={publicKeyFile} label="the key's path" />,
          Fingerprint: <Copyable text={signer} label="the fingerprint" />,
          ...(timestamp && { Stamped: `${timestamp.time}, by ${timestamp.authority}` }),
        }}
      />
      {withholding && <WithholdingSummary withholding={withholding} />}
    </Dialog>
  );
}

interface SealDialogProps {
  location: string;
  /** The eval's, to name the file after. */
  id: string;
  onClose(): void;
}

export function SealDialog({ location, id, onClose }: SealDialogProps): ReactNode {
  const { answer: choices, failure: unread } = useAnswer(api.evals.sealChoices, { id });
  const [typed, setTyped] = useKept<string | undefined>(`evals:seal:${id}`, undefined);
  const [chosenKey, setKey] = useState<string>();
  const [password, setPassword] = useState('');
  // Secrets are not kept with the user's other unsaved work, which is on disk.
  const [withheld, setWithheld] = useState({ values: '', streams: '', times: '' });
  const [authority, setAuthority] = useKept('evals:seal-authority', '');
  const [outcome, setOutcome] = useState<{ isBusy?: boolean; sealed?: Sealed; failure?: Failure }>(
    {},
  );
  const form = useId();
  if (outcome.sealed) return <HandOver sealed={outcome.sealed} onClose={onClose} />;
  const [output, key] = [typed ?? choices?.file ?? '', chosenKey ?? choices?.keys[0]];
  const failure = outcome.failure ?? unread;
  function seal(): void {
    if (outcome.isBusy) return;
    setOutcome({ isBusy: true });
    const more = { withhold: withholdRequest(withheld), timestamp: authority.trim() || undefined };
    api.evals.seal({ location, output, key, password, ...more }).then(
      (sealed) => {
        setTyped(undefined);
        setOutcome({ sealed });
      },
      (error: unknown) => setOutcome({ failure: failureOf(error) }),
    );
  }
  return (
    <Dialog
      title="Seal this eval"
      description="One signed file holds its log, its plan, every record and their containment receipts."
      width={760}
      onClose={onClose}
      hasCancel
      footer={
        <Button
          type="submit"
          form={form}
          variant="primary"
          busy={outcome.isBusy}
          disabled={!choices}
        >
          Sign and seal
        </Button>
      }
    >
      <Form id={form} className="eval-form" onSubmit={seal}>
        <Field
          label="File"
          hint={
            choices && !key && "You have no signing key of your own, so this machine's signs it."
          }
        >
          <TextField mono required value={output} onValue={setTyped} />
        </Field>
        {key && (
          <div className="eval-form-row">
            <Field label="Key">
              <Select value={key} choices={choices?.keys} onValue={setKey} />
            </Field>
            <Field label="Its password">
              <TextField type="password" required value={password} onValue={setPassword} />
            </Field>
          </div>
        )}
        <Field
          label="Timestamp authority"
          hint="Optional. An RFC 3161 address, which is sent only a digest."
        >
          <TextField
            mono
            placeholder={choices?.timestamp ?? 'https://'}
            value={authority}
            onValue={setAuthority}
          />
        </Field>
        <WithholdFields
          location={location}
          passwords={choices?.passwords ?? []}
          texts={withheld}
          onTexts={setWithheld}
        />
      </Form>
      {failure && <FailureNotice failure={failure} />}
    </Dialog>
  );
}
