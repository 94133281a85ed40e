import { StudioError } from '../../core/base/errors.ts';
import { api } from '../api/client.ts';
import { useNavigation } from './navigation.ts';

/** Edits made before a reload, or in another window. Those from last time wait to be looked at. */
async function saveDraft(definition: string): Promise<void> {
  const request = { definition, files: [], edits: [] };
  const { files, isRecovered } = await api.drafts.range(request);
  if (isRecovered || Object.keys(files).length === 0) return;
  const { refusal } = await api.drafts.range({ ...request, saves: true });
  if (refusal) throw StudioError.from(refusal);
}

/** Saves the edits to the range at a path. Says whether all is saved. */
export async function saveBeforeRun(path: string): Promise<boolean> {
  if (useNavigation.getState().design) {
    const { useDesign } = await import('../design/state/store.ts');
    const { definition, folder } = useDesign.getState().range;
    if ([definition, folder].includes(path))
      return (await import('../design/state/files.ts')).saveAll();
  }
  await saveDraft(path);
  return true;
}
