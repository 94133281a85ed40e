import type { BuildResult } from '../../build/types.ts';
import type { Binding } from '../../format/record/binding.ts';
import type { StoredRun } from '../../format/run/state.ts';
import type { AttachedRun, RangeOracle, Watchers } from '../../runtime/attached-run.ts';
import type { Engagement } from '../store.ts';
import { projectOf } from './states.ts';

/** As much of a `RunLauncher` as clones need: each is a run, whose owner may be any process. */
export interface CloneRunner {
  start(
    request: {
      mode: 'build' | 'run';
      path: string;
      project?: string;
      images?: Record<string, string>;
    },
    watchers?: Watchers,
  ): Promise<{ run: StoredRun; build: BuildResult | null }>;
  attach(project: string): Promise<AttachedRun>;
  stop(project: string): Promise<Binding | null>;
}

export async function cloneOracle(
  runner: CloneRunner,
  { id }: Engagement,
  name: string,
): Promise<RangeOracle> {
  return (await runner.attach(projectOf(id, name))).oracle();
}
