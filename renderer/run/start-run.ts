import type { RunSummary } from '../../core/format/run/state.ts';
import { api } from '../api/client.ts';
import { toastFailure } from '../ui/index.ts';
import { showRun } from '../window/navigation.ts';
import { withTrust } from '../window/trust.ts';
import { saveBeforeRun } from '../window/unsaved.ts';

/** Runs started in this window whose foothold terminal has yet to open by itself. */
export const awaitingFirstTerminal = new Set<string>();

type Request = Parameters<typeof api.runs.start>[0];

/** The ranges that are being started. A double click asks twice. */
const starting = new Set<string>();

async function startTrusted(request: Request): Promise<{ id: string } | undefined> {
  if (!(await saveBeforeRun(request.path))) return undefined;
  return withTrust((trust) => api.runs.start({ ...request, trust }));
}

/** Saves, asks for trust if it must, starts, and shows the Run view. Shows a failure instead of rejecting. */
export async function startRun(
  path: string,
  mode: RunSummary['mode'],
  options: Pick<Request, 'reverify' | 'challenge' | 'timeLimitSeconds'> = {},
): Promise<void> {
  if (starting.has(path)) return;
  starting.add(path);
  const started = await startTrusted({ path, mode, keepFailed: true, ...options }).catch(
    toastFailure,
  );
  starting.delete(path);
  if (!started) return;
  if (mode === 'run') awaitingFirstTerminal.add(started.id);
  showRun(started.id);
}
