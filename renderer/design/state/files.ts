import { emptyHistory, record } from '../../../core/definition/edit/history.ts';
import { isMapping, readYaml } from '../../../core/definition/yaml-source.ts';
import { failureOf } from '../../../core/remote-failure.ts';
import type { DiskFile } from '../../../core/workspace/text-file.ts';
import { api } from '../../api/client.ts';
import { toast, toastFailure } from '../../ui/index.ts';
import { analyse } from './analysis.ts';
import { adoptDrafts, flushDrafts, lastKeptDrafts } from './drafts.ts';
import { refresh, replaceTexts } from './editing.ts';
import { type DesignState, freshState, rangeTexts, unsavedFiles, useDesign } from './store.ts';

let diskWork: Promise<unknown> = Promise.resolve();

/** Saves and reloads take turns, or our own save could be read back as someone else's change. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = diskWork.then(work);
  diskWork = result.catch(() => undefined);
  return result;
}

/** A containerlab or Compose file, which is imported rather than opened. */
export interface ForeignFile {
  path: string;
  text: string;
}

function isForeign(text: string): boolean {
  // Parsing is spared where the first key of every range is plain to see.
  const { value } = readYaml(/^range:/m.test(text) ? '' : text, { keepText: true });
  return isMapping(value) && !('range' in value) && ('topology' in value || 'services' in value);
}

/** Makes the range at `path` the open one, with any work that was left unsaved on it. */
export function openRange(path: string): Promise<ForeignFile | undefined> {
  return inTurn(async () => {
    await flushDrafts();
    const { drafts, draftsId, ...range } = await api.workspace.open({
      path,
      lastKept: lastKeptDrafts(),
    });
    if (range.definition === useDesign.getState().range.definition) return;
    const listing = api.workspace.list({ folder: range.folder }).catch(() => undefined);
    const files = [...new Set([...Object.values(range.names), ...Object.keys(drafts)])];
    const read = async (file: string): Promise<[string, DiskFile]> => [
      file,
      await api.workspace.read({ folder: range.folder, file }).catch((error) => {
        // The range is still worth opening without one of the files beside it.
        if (file === range.names.range) throw error;
        toastFailure(error);
        return { text: '', digest: null };
      }),
    ];
    const saved = Object.fromEntries(await Promise.all(files.map(read)));
    const onDisk = Object.fromEntries(files.map((file) => [file, saved[file]?.text ?? '']));
    const text = onDisk[range.names.range] ?? '';
    if (isForeign(text)) return { path: range.definition, text };
    const texts = { ...onDisk };
    const conflicts: Record<string, DiskFile> = {};
    for (const [file, { text, base }] of Object.entries(drafts)) {
      const disk = saved[file];
      if (!disk || disk.text === text) continue;
      texts[file] = text;
      if (disk.digest === base) continue;
      conflicts[file] = disk;
      saved[file] = { ...disk, digest: base };
    }
    const recovered = unsavedFiles({ texts, saved });
    const state = freshState(range, saved, texts, await listing);
    const edited = recovered.filter((file) => file !== range.names.studio);
    useDesign.setState({
      ...state,
      conflicts,
      isRecovered: recovered.length > 0,
      history: recovered.length > 0 ? record(emptyHistory, onDisk, texts) : emptyHistory,
      tabs: [...new Set([...state.tabs, ...edited])],
    });
    adoptDrafts(draftsId);
  });
}

/** Shows one of the folder's files in a tab. Never rejects. */
export async function showFile(file: string, caret?: DesignState['caret']): Promise<void> {
  const { range, texts } = useDesign.getState();
  if (!Object.hasOwn(texts, file)) {
    const disk = await api.workspace.read({ folder: range.folder, file }).catch(toastFailure);
    if (!disk || useDesign.getState().range !== range) return;
    useDesign.setState((now) => ({
      texts: { [file]: disk.text, ...now.texts },
      saved: { [file]: disk, ...now.saved },
    }));
  }
  useDesign.setState(({ tabs, sides }) => ({
    tabs: tabs.includes(file) ? tabs : [...tabs, file],
    activeFile: file,
    caret,
    sides: sides === 'canvas' ? 'both' : sides,
  }));
}

/** Looks at the folder again, since a custom goal type or a chain may have been added. Never rejects. */
export async function relist(): Promise<void> {
  const { range } = useDesign.getState();
  const listing = await api.workspace.list({ folder: range.folder }).catch(() => undefined);
  const now = useDesign.getState();
  if (!listing || now.range !== range) return;
  const isAlike = listing.goalTypes.join() === now.listing.goalTypes.join();
  useDesign.setState({
    listing,
    analysis: isAlike
      ? now.analysis
      : analyse(rangeTexts(now), now.analysis, false, listing.goalTypes),
  });
}

function markSaved(file: string, disk: DiskFile): void {
  useDesign.setState(({ saved, conflicts: { [file]: _, ...conflicts } }) => ({
    saved: { ...saved, [file]: disk },
    conflicts,
  }));
}

/** Loading the disk's version is a step in the history, so undo brings the edits back. */
export function resolveConflict(file: string, disk: DiskFile, keep: 'mine' | 'disk'): void {
  markSaved(file, disk);
  if (keep === 'disk') replaceTexts({ [file]: disk.text });
  refresh();
}

async function compareWithDisk(file: string): Promise<void> {
  const disk = await api.workspace.read({ folder: useDesign.getState().range.folder, file });
  const { texts, saved } = useDesign.getState();
  const known = saved[file];
  if (!known) return;
  if (disk.digest === known.digest || disk.text === texts[file]) {
    if (disk.digest !== known.digest || useDesign.getState().conflicts[file]) markSaved(file, disk);
  } else if (texts[file] === known.text && disk.digest !== null) {
    resolveConflict(file, disk, 'disk');
    toast(`${file} changed on disk and was reloaded.`, { tone: 'info' });
  } else {
    useDesign.setState(({ conflicts }) => ({ conflicts: { ...conflicts, [file]: disk } }));
  }
}

export function checkDisk(files: readonly string[]): Promise<void> {
  return inTurn(async () => {
    for (const file of files) await compareWithDisk(file).catch(toastFailure);
  });
}

export function discardEdits(): void {
  const { saved, conflicts } = useDesign.getState();
  const onDisk = Object.entries({ ...saved, ...conflicts });
  useDesign.setState({ saved: Object.fromEntries(onDisk), conflicts: {}, isRecovered: false });
  replaceTexts(Object.fromEntries(onDisk.map(([file, { text }]) => [file, text])));
  refresh(true);
}

/** Saves every edited file, and says whether all of them were. Never rejects. */
export function saveAll(): Promise<boolean> {
  return inTurn(async () => {
    const state = useDesign.getState();
    let isComplete = true;
    for (const file of unsavedFiles(state)) {
      const edited = {
        file,
        text: state.texts[file] ?? '',
        base: state.saved[file]?.digest ?? null,
      };
      try {
        markSaved(file, await api.workspace.save({ folder: state.range.folder, ...edited }));
      } catch (error) {
        isComplete = false;
        toastFailure(error);
        if (failureOf(error).code === 'changed-on-disk') void checkDisk([file]);
      }
    }
    if (isComplete) useDesign.setState({ isRecovered: false });
    await flushDrafts().catch(toastFailure);
    void relist();
    return isComplete;
  });
}
