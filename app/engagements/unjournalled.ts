import { existsSync } from 'node:fs';
import { StudioError } from '../../core/errors.ts';
import { statePath } from '../../core/folders.ts';
import { findLiveRun } from '../runs/find-run.ts';

/** A terminal opened straight on a clone's run would escape its journal and its time limit. */
export async function refuseClone(run: string): Promise<void> {
  const [engagement = '', clone] = (await findLiveRun(run)).project.split('__');
  if (clone === undefined || !existsSync(statePath('engagements', engagement))) return;
  throw new StudioError(
    'clone-shell-required',
    `This run is a clone of the engagement "${engagement}", whose shells go into its journal.`,
    `Run \`range-studio clone shell ${clone}\`.`,
  );
}
