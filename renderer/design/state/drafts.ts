import { api, useConnection } from '../../api/client.ts';
import { toastFailure } from '../../ui/index.ts';
import { type DesignState, unsavedFiles, useDesign } from './store.ts';

const DRAFT_DELAY_MS = 250;

let pending: ReturnType<typeof setTimeout> | undefined;
/** The state that the drafts on disk were made from. */
let kept: DesignState = useDesign.getState();
/** A window that never had any must leave alone those of another window on the same range. */
let hasDrafts = false;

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
  if (drafts.length > 0 || hasDrafts) {
    hasDrafts = true;
    await api.workspace.keepDrafts({
      definition: state.range.definition,
      drafts: Object.fromEntries(drafts),
    });
  }
  if (state.range === useDesign.getState().range) kept = state;
}

function flushSoon(): void {
  // Not put off by further edits, so that steady typing is kept too.
  pending ??= setTimeout(() => flushDrafts().catch(toastFailure), DRAFT_DELAY_MS);
}

useDesign.subscribe((now, before) => {
  if (now.range !== before.range) {
    kept = now;
    hasDrafts = unsavedFiles(now).length > 0;
  } else if (now.texts !== before.texts || now.saved !== before.saved) flushSoon();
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
