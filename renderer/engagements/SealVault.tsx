import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { useAnswer } from '../api/use-answer.ts';
import { SealDialog } from '../sealing/SealDialog.tsx';

export function SealVault({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  return (
    <SealDialog
      kind="vault"
      id={id}
      title={`Seal ${id}`}
      description="A vault is a signed, read-only copy of the journal as it stands now."
      choices={useAnswer(api.engagements.sealChoices, { id })}
      preview={(withhold) => api.engagements.previewWithholding({ id, withhold })}
      seal={async (request) => {
        const sealed = await api.engagements.seal({ ...request, id });
        return { ...sealed, file: sealed.vault };
      }}
      onClose={onClose}
    />
  );
}
