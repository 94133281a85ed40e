import { create } from 'zustand';

/** The field whose text has not reached its file yet, if there is one. */
export const useOpenField = create<{ commit?: () => boolean }>(() => ({}));

/** Returns how to say that the field is no longer open. */
export function holdField(commit: () => boolean): () => void {
  useOpenField.setState({ commit });
  return () => {
    if (useOpenField.getState().commit === commit) useOpenField.setState({ commit: undefined });
  };
}

/** Puts the text that is being typed in its file. Returns false if it was refused. */
export function commitField(): boolean {
  return useOpenField.getState().commit?.() ?? true;
}
