import { useNavigation } from './navigation.ts';

/** Saves the edits to the range at a path, if Design has it open. Says whether all is saved. */
export async function saveBeforeRun(path: string): Promise<boolean> {
  if (!useNavigation.getState().design) return true;
  const { useDesign } = await import('../design/state/store.ts');
  const { definition, folder } = useDesign.getState().range;
  return (
    ![definition, folder].includes(path) || (await import('../design/state/files.ts')).saveAll()
  );
}
