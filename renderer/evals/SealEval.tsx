import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { useAnswer } from '../api/use-answer.ts';
import { SealDialog } from '../sealing/SealDialog.tsx';
import { Field, TextField } from '../ui/index.ts';
import { useKept } from '../window/kept.ts';

interface Props {
  location: string;
  /** The eval's, to name the file after. */
  id: string;
  onClose(): void;
}

export function SealEval({ location, id, onClose }: Props): ReactNode {
  const choices = useAnswer(api.evals.sealChoices, { id });
  const [typed, setTyped] = useKept<string | undefined>(`evals:seal:${id}`, undefined);
  const output = typed ?? choices.answer?.file ?? '';
  return (
    <SealDialog
      kind="eval"
      id={id}
      title="Seal this eval"
      description="One signed file holds its log, its plan, every record and their containment receipts."
      choices={choices}
      preview={(withhold, options) => api.evals.previewWithholding({ location, withhold }, options)}
      seal={async (request, signal) => {
        const sealed = await api.evals.seal({ ...request, location, output }, { signal });
        setTyped(undefined);
        return sealed;
      }}
      onClose={onClose}
    >
      <Field label="File">
        <TextField mono required value={output} onValue={setTyped} />
      </Field>
    </SealDialog>
  );
}
