import { useEffect } from 'react';
import { create } from 'zustand';
import type { Proof } from '../../../core/format/build/manifest.ts';
import { unsavedFiles } from '../../../core/storage/workspace/working-copy.ts';
import { api } from '../../api/client.ts';
import { useRuns } from '../../window/runs-store.ts';
import { useDesign } from '../state/store.ts';

const useSavedProof = create<{ proof?: Proof }>(() => ({}));

/** Keeps the proof in step with the saved files and with builds. */
export function useProofWatch(): void {
  const { definition } = useDesign((state) => state.range);
  const saved = useDesign((state) => state.saved);
  const hasPath = useDesign((state) => state.analysis.path.length > 0);
  const statuses = useRuns()
    .map(({ id, status }) => `${id} ${status}`)
    .join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a save or a build may change the proof.
  useEffect(() => {
    let isWanted = hasPath;
    const show = (proof?: Proof): void => void (isWanted && useSavedProof.setState({ proof }));
    useSavedProof.setState({ proof: undefined });
    if (hasPath) api.workspace.proof({ path: definition }).then(show, () => show());
    return () => {
      isWanted = false;
    };
  }, [definition, saved, hasPath, statuses]);
}

/** A proof says nothing of unsaved edits, other than where nodes are drawn. */
export function useProof(): Proof | undefined {
  const isEdited = useDesign((state) =>
    unsavedFiles(state).some((file) => file !== state.range.names.studio),
  );
  const { proof } = useSavedProof();
  return isEdited ? undefined : proof;
}
