import { api, useConnection } from '../../api/client.ts';
import { toastFailure } from '../../ui/index.ts';
import { type DesignState, unsavedFiles, useDesign } from './store.ts';

const DRAFT_DELAY_MS = 250;

let pending: ReturnType<typeof setTimeout> | undefined;
/** The state that the drafts on disk were made from. */
let kept: DesignState = useDesign.getState();
/** The copies on disk that this window wrote or recovered. Any other is another window's. */
let own = new Set<string>();

// The session's storage belongs to one window, and outlives a reload.
const LAST_KEPT = 'drafts';

export function lastKeptDrafts(): string | undefined {
  return sessionStorage.getItem(LAST_KEPT) ?? undefined;
}

/** Makes the copy that a range was opened with this window's own. */
export function adoptDrafts(id: string | undefined): void {
  own = new Set(id === undefined ? [] : [id]);
  kept = useDesign.getState();
  if (id === undefined || unsavedFiles(kept).length > 0) return;
  // All of it has been saved since, and it would hide any older copy.
  api.workspace
    .keepDrafts({ definition: kept.range.definition, drafts: {}, replaces: [id] })
    .catch(toastFailure);
}

function isKept({ texts, saved }: DesignState): boolean {
  return texts === kept.texts && saved === kept.saved;
}

/** Copies the unsaved edits to the state folder, unless they are there already. */
export async function flushDrafts(): Promise<void> {
  clearTimeout(pending);
  pending = undefined;
  const state = useDesign.getState();
  if (isKept(state)) return;
  const drafts = unsavedFiles(state).map((file) => [
    file,
    { text: state.texts[file] ?? '', base: state.saved[file]?.digest ?? null },
  ]);
  if (drafts.length > 0 || own.size > 0) {
    const id = crypto.randomUUID();
    const replaces = [...own];
    if (drafts.length > 0) own.add(id);
    sessionStorage.setItem(LAST_KEPT, id);
    await api.workspace.keepDrafts({
      definition: state.range.definition,
      drafts: Object.fromEntries(drafts),
      id,
      replaces,
    });
    for (const old of replaces) own.delete(old);
  }
  if (state.range === useDesign.getState().range) kept = state;
}

function flushSoon(): void {
  // Not put off by further edits, so that steady typing is kept too.
  pending ??= setTimeout(() => flushDrafts().catch(toastFailure), DRAFT_DELAY_MS);
}

useDesign.subscribe((now, before) => {
  if (now.texts !== before.texts || now.saved !== before.saved) flushSoon();
});

useConnection.subscribe(({ state }) => state === 'connected' && flushSoon());

// Edits that exist only in this page, as when the server has died, are not left without asking.
window.addEventListener('beforeunload', (event) => {
  const state = useDesign.getState();
  if (isKept(state) || unsavedFiles(state).length === 0) return;
  event.preventDefault();
  // Older Chromium asks only when this is set.
  event.returnValue = 'unsaved';
});
