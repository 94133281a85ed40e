import { type ReactNode, useState } from 'react';
import { Button, Dialog, Field, Form, Select, TextField } from '../ui/index.ts';
import { takeStep } from './take-step.ts';

interface Props {
  id: string;
  /** The names of the user's signing keys. */
  keys: string[];
  onClose(): void;
}

export function SealDialog({ id, keys, onClose }: Props): ReactNode {
  const [key, setKey] = useState(keys[0]);
  const [password, setPassword] = useState('');
  const seal = (): void => {
    onClose();
    void takeStep(id, { step: 'seal', key, password });
  };
  const footer = (
    <Button variant="primary" type="submit" form="seal" disabled={password === ''}>
      Sign and seal
    </Button>
  );
  return (
    <Dialog
      title={`Seal ${id}`}
      description="The vault holds the journal as it stands now, signed with your key."
      onClose={onClose}
      hasCancel
      footer={footer}
    >
      <Form id="seal" className="engagement-seal" onSubmit={seal}>
        <Field label="Key">
          <Select value={key} choices={keys} onValue={setKey} />
        </Field>
        <Field label="Its password">
          <TextField type="password" autoFocus value={password} onValue={setPassword} />
        </Field>
      </Form>
    </Dialog>
  );
}
