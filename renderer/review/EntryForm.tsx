import { type ComponentProps, type ReactNode, useState } from 'react';
import { Button, Form, TextField } from '../ui/index.ts';

interface EntryFormProps extends Pick<ComponentProps<'input'>, 'type' | 'placeholder'> {
  label: string;
  action: string;
  onSubmit(text: string): void;
}

/** One line of text and its button. */
export function EntryForm({ label, action, onSubmit, ...field }: EntryFormProps): ReactNode {
  const [text, setText] = useState('');
  return (
    <Form className="review-entry" onSubmit={() => onSubmit(text)}>
      <TextField aria-label={label} placeholder={label} {...field} value={text} onValue={setText} />
      <Button type="submit" disabled={!text}>
        {action}
      </Button>
    </Form>
  );
}
