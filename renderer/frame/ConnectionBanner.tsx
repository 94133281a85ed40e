import { type ReactNode, useState } from 'react';
import { useConnection } from '../api/client.ts';
import { WithCode } from '../ui/FailureNotice.tsx';
import { Button, Form, Spinner, TextField, toastFailure } from '../ui/index.ts';
import { moveTo } from '../window/unsent.ts';

export function ConnectionBanner(): ReactNode {
  const [address, setAddress] = useState('');
  if (useConnection().state !== 'lost') return null;
  function move(): void {
    try {
      moveTo(address);
    } catch (error) {
      toastFailure(error);
    }
  }
  return (
    <Form className="connection-banner" onSubmit={move}>
      <Spinner />
      <strong role="alert">Connection lost. Reconnecting…</strong>
      <span className="spacer">
        <WithCode text="If `range-studio serve` was restarted, paste its new address here, and your edits come along." />
      </span>
      <TextField
        mono
        aria-label="New address"
        placeholder="http://127.0.0.1:…"
        value={address}
        onValue={setAddress}
      />
      <Button type="submit" size="small" disabled={address === ''}>
        Go there
      </Button>
    </Form>
  );
}
