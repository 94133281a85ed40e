import { FolderOpen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Failure } from '../../../core/base/errors.ts';
import { failureOf } from '../../../core/base/remote-failure.ts';
import { api } from '../../api/client.ts';
import { useAnswer } from '../../api/use-answer.ts';
import {
  Button,
  FailureNotice,
  Field,
  Form,
  IconButton,
  TextField,
  toastFailure,
} from '../../ui/index.ts';
import { choosePath } from '../../window/choose-path.ts';
import { showDesign } from '../../window/navigation.ts';

const RANGE_NAME = /^[a-z0-9][a-z0-9_-]{0,46}$/;

/** Asks what to call a new range and where to keep it, then creates and opens it. */
export function CreateForm(props: {
  suggestedName: string;
  /** Makes the folder, and gives its path. */
  create(place: { parent: string; name: string }): Promise<string>;
}): ReactNode {
  const { suggestedName, create } = props;
  const [isCreating, setCreating] = useState(false);
  const [typedName, setName] = useState<string>();
  const [typedParent, setParent] = useState<string>();
  const { answer: suggested } = useAnswer(api.workspace.suggestPlace, { name: suggestedName });
  const [name, parent] = [
    typedName ?? suggested?.name ?? suggestedName,
    typedParent ?? suggested?.parent,
  ];
  const [failure, setFailure] = useState<Failure>();
  const isValid = RANGE_NAME.test(name);

  async function submit(): Promise<void> {
    setCreating(true);
    try {
      showDesign(await create({ parent: parent ?? '', name }));
    } catch (error) {
      setFailure(failureOf(error));
    }
    setCreating(false);
  }

  const browse = (): void =>
    void choosePath('folder').then((path) => path && setParent(path), toastFailure);
  return (
    <>
      <Form className="create-form" onSubmit={submit}>
        <Field label="Name">
          <TextField mono value={name} aria-invalid={!isValid} onValue={setName} />
        </Field>
        <Field label="In folder">
          <TextField mono value={parent ?? ''} onValue={setParent} />
        </Field>
        <IconButton icon={FolderOpen} label="Choose the folder" onClick={browse} />
        <Button type="submit" variant="primary" disabled={!isValid || !parent || isCreating}>
          Create range
        </Button>
      </Form>
      {!isValid && (
        <small className="form-problem">
          A name is up to 47 lowercase letters, digits, "_" and "-".
        </small>
      )}
      {failure && <FailureNotice failure={failure} />}
    </>
  );
}
