import pLimit from 'p-limit';
import { StudioError } from '../../../core/base/errors.ts';
import { isMapping, readYaml } from '../../../core/model/definition/yaml-source.ts';
import { isSame } from '../../../core/model/edit/change.ts';
import type { Conflict } from '../../../core/storage/workspace/drafted-files.ts';
import type { WorkingState } from '../../../core/storage/workspace/working-copy.ts';
import { api } from '../../api/client.ts';
import { dismissFailures, toast, toastFailure } from '../../ui/toasts.tsx';
import { setOpenRangeSaver } from '../../window/unsaved.ts';
import { analyse } from './analysis.ts';
import { refresh, replaceTexts } from './editing.ts';
import { newCopy, placeIn, switchTo, workingCopy } from './open-copy.ts';
import { commitField } from './open-field.ts';
import {
  type DesignState,
  freshState,
  rangeTexts,
  surroundingsOf,
  tabsWithEdits,
  useDesign,
} from './store.ts';

/** With neither, the range is now open. */
export interface Opening {
  /** The path of a containerlab or Compose file, which is imported rather than opened. */
  foreign?: string;
  /** Where a dropped range was copied to, since the server does not keep what is dropped. */
  keptAt?: string;
}

function isForeign(text: string): boolean {
  // Parsing is spared where the first key of every range is plain to see.
  const { value } = readYaml(/^range:/m.test(text) ? '' : text, { keepText: true });
  return isMapping(value) && !('range' in value) && ('topology' in value || 'services' in value);
}

function showOthersChanges(before: WorkingState, files: string[]): void {
  const now = useDesign.getState();
  const deleted = { ...now.deleted };
  for (const file of files) {
    const digest = now.saved[file]?.digest;
    // A script that was read only for its addresses is nobody's concern.
    const isShown = [...now.tabs, ...Object.values(now.range.names)].includes(file);
    if (!isShown || digest === before.saved[file]?.digest) continue;
    if (digest === null) deleted[file] = before.texts[file] ?? '';
    else toast(`${file} changed on disk, and you now see that change.`, { tone: 'info' });
  }
  useDesign.setState({ deleted, tabs: tabsWithEdits(now) });
  refresh();
}

/** Opens the files that mention the range's addresses, with no tab, so that edits reach them. */
async function readScripts(): Promise<void> {
  const { range, analysis } = useDesign.getState();
  const copy = workingCopy();
  const subnets = [...analysis.pastAddresses.keys()].filter((known) => known.includes('/'));
  const files = await api.workspace.mentioning({ folder: range.folder, subnets });
  const opens = files.filter((file) => !Object.hasOwn(copy.state.texts, file));
  if (opens.length > 0) await copy.exchange({ opens });
  refresh();
}

async function load(path: string): Promise<Opening> {
  const { isDropped, ...range } = await api.workspace.open({ path });
  if (range.definition === useDesign.getState().range.definition) return {};
  const listing = api.workspace.list({ folder: range.folder }).catch(() => undefined);
  const earlier = placeIn(range);
  const copy = newCopy(range, showOthersChanges);
  const opens = [...Object.values(range.names), ...(earlier?.place.tabs ?? [])];
  const { unreadable } = await copy.exchange({ opens });
  for (const [file, failure] of Object.entries(unreadable)) {
    // The range is still worth opening without one of the files beside it.
    if (file === range.names.range) throw StudioError.from(failure);
    toastFailure(StudioError.from(failure));
  }
  const text = copy.state.saved[range.names.range]?.text ?? '';
  if (isForeign(text)) return { foreign: range.definition };
  if (isDropped) return { keptAt: await api.workspace.keep({ path }) };
  if (earlier) copy.resume(earlier.history);
  const fresh = freshState(range, copy.state, await listing);
  const state = { ...useDesign.getState(), ...fresh, ...earlier?.place };
  switchTo(copy, range);
  useDesign.setState({ ...state, tabs: tabsWithEdits(state) });
  await readScripts().catch(toastFailure);
  return {};
}

const inTurn = pLimit(1);

/** Makes the range at `path` the open one, with any work that is unsaved on it. */
export function openRange(path: string): Promise<Opening> {
  // In turn, so that the last one asked for is the one shown.
  return inTurn(() => load(path));
}

/** Shows one of the folder's files in a tab. Never rejects. */
export async function showFile(file: string, caret?: DesignState['caret']): Promise<void> {
  const { range, texts } = useDesign.getState();
  if (!Object.hasOwn(texts, file)) {
    const reply = await workingCopy()
      .exchange({ opens: [file] })
      .catch(toastFailure);
    if (!reply || useDesign.getState().range !== range) return;
    const failure = reply.unreadable[file];
    if (failure) return toastFailure(StudioError.from(failure));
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
  const isAlike = isSame({ ...listing, files: [] }, { ...now.listing, files: [] });
  useDesign.setState({
    listing,
    analysis: isAlike
      ? now.analysis
      : analyse(rangeTexts(now), now.analysis, false, surroundingsOf({ ...now, listing })),
  });
  await readScripts().catch(() => undefined);
}

/** Never rejects. */
export async function resolveConflict({ id }: Conflict, keep: 'mine' | 'theirs'): Promise<void> {
  const copy = workingCopy();
  if (!(await copy.exchange().catch(toastFailure))) return;
  copy.resolve(id, keep);
  dismissFailures();
  refresh(true);
}

/** Ends the offer to bring back a file that was deleted on disk. */
export function settleDeletion(file: string, restores: boolean): void {
  const { [file]: text = '', ...deleted } = useDesign.getState().deleted;
  useDesign.setState({ deleted });
  if (restores) replaceTexts({ [file]: text });
  refresh(true);
}

export function discardEdits(files?: readonly string[]): void {
  workingCopy().discard(files);
  refresh(true);
}

export function keepRecovered(): void {
  workingCopy().exchange({ claims: true }).catch(toastFailure);
}

/** Saves all of the edited files or none, and says which it was. Never rejects. */
export async function saveAll(): Promise<boolean> {
  if (!commitField()) return false;
  const reply = await workingCopy().exchange({ saves: true }).catch(toastFailure);
  if (!reply) return false;
  if (reply.refusal) toastFailure(StudioError.from(reply.refusal));
  else dismissFailures();
  void relist();
  return !reply.refusal;
}

setOpenRangeSaver((path) => {
  const { definition, folder } = useDesign.getState().range;
  return [definition, folder].includes(path) ? saveAll() : undefined;
});
