import type { ReactNode } from 'react';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { setRuntime } from '../../../core/model/edit/positions.ts';
import { perform } from '../state/editing.ts';
import { useDesign } from '../state/store.ts';
import { ChoiceInput, FormRow } from './controls.tsx';

const KINDS = ['container', 'vm'] as const;
const kindNamed = (name: unknown): (typeof KINDS)[number] | undefined =>
  KINDS.find((kind) => kind === name);

export function RuntimeField({ name }: { name: string }): ReactNode {
  const { studio, plan } = useDesign((state) => state.analysis);
  const chosen = kindNamed(valueAt(studio, ['runtime', name]));
  const planned = plan?.guests.find((guest) => guest.name === name)?.kind;
  return (
    <FormRow
      name="runs as"
      description="A container starts at once and shares the host's kernel. A VM has its own. Kept in range.studio.yaml."
    >
      <ChoiceInput
        label="runs as"
        value={chosen ?? ''}
        choices={KINDS}
        unset={chosen ? 'the default' : `${planned ?? 'container'} (default)`}
        onCommit={(choice) => perform(setRuntime(name, kindNamed(choice)))}
      />
    </FormRow>
  );
}
