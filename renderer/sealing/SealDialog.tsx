/** Signs a vault or an eval for handing over: the key, a timestamp, and what to withhold. */
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import type { SealChoices, SealRequest } from '../../core/storage/vault/studio-signing.ts';
import { Button, Dialog, FailureNotice, Field, Form, Select, TextField } from '../ui/index.ts';
import { useKept } from '../window/kept.ts';
import { HandOver, type Sealed } from './HandOver.tsx';
import { type Preview, WithholdFields } from './WithholdFields.tsx';
import { useWithholdTexts, withholdRequest } from './withhold-texts.ts';
import './sealing.css';

interface Props {
  kind: 'eval' | 'vault';
  /** Of the eval or the engagement. */
  id: string;
  title: string;
  description: string;
  choices: { answer?: SealChoices; failure?: Failure };
  preview: Preview;
  seal(request: SealRequest, signal: AbortSignal): Promise<Sealed>;
  onClose(): void;
  /** Fields that go first. */
  children?: ReactNode;
}

export function SealDialog(props: Props): ReactNode {
  const { kind, id, title, description, preview, onClose, children } = props;
  const choices = props.choices.answer;
  const [chosenKey, setKey] = useState<string>();
  const [password, setPassword] = useState('');
  const [texts, setTexts] = useWithholdTexts(`${kind}:${id}`);
  const [authority, setAuthority] = useKept('evals:seal-authority', '');
  const [outcome, setOutcome] = useState<{ isBusy?: boolean; sealed?: Sealed; failure?: Failure }>(
    {},
  );
  const sealing = useRef<AbortController>(undefined);
  useEffect(() => () => sealing.current?.abort(), []);
  const form = useId();
  if (outcome.sealed) {
    const noun = kind === 'eval' ? 'file' : 'vault';
    return <HandOver noun={noun} sealed={outcome.sealed} onClose={onClose} />;
  }
  const key = chosenKey ?? choices?.keys[0];
  function seal(): void {
    if (outcome.isBusy || !choices) return;
    setOutcome({ isBusy: true });
    sealing.current = new AbortController();
    const [withhold, timestamp] = [withholdRequest(texts), authority.trim() || undefined];
    props.seal({ key, password, withhold, timestamp }, sealing.current.signal).then(
      (sealed) => setOutcome({ sealed }),
      (error: unknown) => setOutcome({ failure: failureOf(error) }),
    );
  }
  const footer = (
    <>
      <small className="faint spacer seal-signer">
        {choices && !key && "You have no signing key of your own, so this machine's signs it."}
      </small>
      {/* A vault's sealing is a step of its engagement, which goes on without this window. */}
      <Button onClick={onClose}>{outcome.isBusy && kind === 'vault' ? 'Close' : 'Cancel'}</Button>
      <Button type="submit" form={form} variant="primary" busy={outcome.isBusy} disabled={!choices}>
        Sign and seal
      </Button>
    </>
  );
  const failure = outcome.failure ?? props.choices.failure;
  return (
    <Dialog
      title={title}
      description={description}
      width={760}
      onClose={onClose}
      notice={failure && <FailureNotice failure={failure} />}
      footer={footer}
    >
      <Form id={form} className="fields" onSubmit={seal}>
        {children}
        {key && (
          <div className="fields-row">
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
          hint="Optional. An outside service (RFC 3161) that vouches for the time. It is sent only a digest."
        >
          <TextField
            mono
            placeholder={choices?.timestamp ?? 'https://'}
            value={authority}
            onValue={setAuthority}
          />
        </Field>
        <WithholdFields
          kind={kind}
          preview={preview}
          passwords={choices?.passwords ?? []}
          texts={texts}
          onTexts={setTexts}
        />
      </Form>
    </Dialog>
  );
}
