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

/** Undefined when Design has another range open. */
type OpenRangeSaver = (path: string) => Promise<boolean> | undefined;

let saveOpenRange: OpenRangeSaver | undefined;

/** Design is loaded only when it is first shown, and then says how its edits are saved. */
export function setOpenRangeSaver(saver: OpenRangeSaver): void {
  saveOpenRange = saver;
}

/** Saves the edits to the range at a path. Says whether all is saved. */
export async function saveBeforeRun(path: string): Promise<boolean> {
  const saving = useNavigation.getState().design && saveOpenRange?.(path);
  if (saving) return saving;
  await saveDraft(path);
  return true;
}
