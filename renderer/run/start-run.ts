import { failureOf } from '../../core/remote-failure.ts';
import type { RunSummary } from '../../core/runtime/run-events.ts';
import { api } from '../api/client.ts';
import { showRun } from '../frame/navigation.ts';
import { confirm, toastFailure } from '../ui/index.ts';
import { currentRuns } from './runs-store.ts';

/** Runs started in this window whose foothold terminal has yet to open by itself. */
export const awaitingFirstTerminal = new Set<string>();

type Request = Parameters<typeof api.runs.start>[0];

/** The path that each run started in this window was started on. */
const pathsStarted = new Map<string, string>();

// Otherwise each failed attempt would leave a range up, forgotten, behind the next.
async function stopKeptAttempts(path: string): Promise<void> {
  const kept = currentRuns().filter(
    (run) =>
      run.status === 'kept' &&
      pathsStarted.has(run.id) &&
      [run.path, pathsStarted.get(run.id)].includes(path),
  );
  await Promise.all(kept.map(({ id }) => api.runs.stop({ id })));
}

async function startTrusted(request: Request): Promise<{ id: string } | undefined> {
  await stopKeptAttempts(request.path);
  try {
    return await api.runs.start(request);
  } catch (error) {
    if (failureOf(error).code !== 'folder-not-trusted') throw error;
    const trust = await confirm({
      title: 'Trust this folder?',
      message: `Building runs the recipes of ${request.path} on this machine, with your rights. Continue only if you trust its authors.`,
      confirmLabel: 'Trust and continue',
    });
    return trust ? api.runs.start({ ...request, trust }) : undefined;
  }
}

/** Asks for trust if it must, starts, and shows the Run view. Shows a failure instead of rejecting. */
export async function startRun(
  path: string,
  mode: RunSummary['mode'],
  options: Pick<Request, 'reverify' | 'challenge' | 'timeLimitSeconds'> = {},
): Promise<void> {
  const started = await startTrusted({ path, mode, keepFailed: true, ...options }).catch(
    toastFailure,
  );
  if (!started) return;
  pathsStarted.set(started.id, path);
  if (mode === 'run') awaitingFirstTerminal.add(started.id);
  showRun(started.id);
}
