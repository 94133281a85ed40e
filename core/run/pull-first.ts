import { StudioError } from '../base/errors.ts';
import { withLock } from '../base/lock.ts';
import { setting } from '../base/settings.ts';
import { lockPath } from '../base/state-paths.ts';
import { allowedManifests } from '../build/pin.ts';
import type { Prepared } from '../build/prepare.ts';

/** Fetches a published build of a definition that has none here, so that it need not be built. */
export async function pullIfPublished(
  { loaded, plan, aliased, isBundle }: Prepared,
  tell: (message: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  const { name, spec_hash } = plan.range;
  const mayPull = setting('REGISTRY') && !setting('NEVER_PULL');
  if (!mayPull || !plan.requirements.build || isBundle || aliased.size > 0) return;
  // Samples that start together share one pull.
  await withLock(
    lockPath(`pull-${name}`),
    async () => {
      if (
        (await allowedManifests(name, loaded.folder)).some(
          (manifest) => manifest.spec_hash === spec_hash,
        )
      )
        return;
      const { pullBuild } = await import('../distribution/pull.ts');
      tell(`Looking for a published build of "${name}".`);
      try {
        const { reference, location } = await pullBuild({ source: loaded.file, signal });
        tell(`Pulled ${reference} from ${location}.`);
      } catch (error) {
        if (!(error instanceof StudioError && error.code === 'no-build-for-spec')) throw error;
        tell(error.message);
      }
    },
    signal,
  );
}
