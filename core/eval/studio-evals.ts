/** Evals that a window starts. Each gives its id once it is stored, and goes on in the background. */
import { StudioError } from '../base/errors.ts';
import { requireTrust } from '../build/trust.ts';
import { refuseProfile } from '../engagement/clones/as-run.ts';
import type { RunLauncher } from '../run/launch/launcher.ts';
import { loadRange } from '../storage/range/load.ts';
import { playOf, resumeEval, type StartedEval, startEval } from './run-eval.ts';

export interface StudioEvalRequest {
  path: string;
  challenge?: string;
  /** Its text. */
  script: string;
  samples: number;
  concurrency?: number;
  timeLimitSeconds?: number;
  trust?: boolean;
}

async function requireStartable(path: string, trust: boolean | undefined): Promise<void> {
  refuseProfile(path);
  await requireTrust(await loadRange(path), trust);
}

function inBackground({ id, ended }: StartedEval): { id: string } {
  // The window follows the eval's log, which says how it ended.
  ended.catch(() => {});
  return { id };
}

/** The signal cancels the build. Once the eval has an id, `askToStop` stops it. */
export async function startEvalInStudio(
  launcher: RunLauncher,
  { script, samples, concurrency, trust, ...request }: StudioEvalRequest,
  signal?: AbortSignal,
): Promise<{ id: string }> {
  await requireStartable(request.path, trust);
  const building = new AbortController();
  const cancel = (): void => building.abort();
  signal?.throwIfAborted();
  signal?.addEventListener('abort', cancel);
  try {
    const asked = { request, script, samples, concurrency };
    return inBackground(await startEval(launcher, asked, { signal: building.signal }));
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
}

export async function resumeEvalInStudio(
  launcher: RunLauncher,
  id: string,
  trust?: boolean,
): Promise<{ id: string }> {
  const { request, script, on } = await playOf(id);
  if (script === undefined || on) {
    throw new StudioError(
      'eval-not-resumable',
      `The eval ${id} ${on ? `runs on "${on}"` : 'is played in a terminal'}.`,
      `Run \`range-studio run --resume ${id}\`.`,
    );
  }
  await requireStartable(request.path, trust);
  return inBackground(await resumeEval(launcher, id));
}
