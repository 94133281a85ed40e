import { requireTrust } from '../../build/trust.ts';
import { refuseProfile } from '../../engagement/clones/as-run.ts';
import type { OwnedJob } from '../../runtime/attached-run.ts';
import { loadRange } from '../../storage/range/load.ts';
import type { RunLauncher, RunRequest } from './launcher.ts';
import { runsStartedHere } from './owned-runs.ts';

/** Starts a build or run for a window, and gives its id without waiting for the range. */
export async function startInStudio(
  launcher: RunLauncher,
  { trust, ...request }: RunRequest & { trust?: boolean },
): Promise<{ id: string }> {
  refuseProfile(request.path);
  const loaded = await loadRange(request.path);
  await requireTrust(loaded, trust);
  // Otherwise each failed attempt would leave a range up, forgotten, behind the next.
  const kept = runsStartedHere().filter(
    ({ status, path }) => status === 'kept' && path === loaded.file,
  );
  await Promise.all(kept.map(({ id }) => launcher.stop(id).catch(() => {})));
  return new Promise((resolve, reject) => {
    // A failure after that reaches the window through the run's events.
    const onStarted = ({ summary }: OwnedJob): void => resolve({ id: summary.id });
    launcher
      .start(
        { ...request, buildFirst: true, asAnotherCopy: true, endsWithStarter: false },
        { onStarted },
      )
      .catch(reject);
  });
}
