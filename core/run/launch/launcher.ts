/**
 * How a run is started and reached. Every build or run has one owner: the process in which
 * `start-job.ts` began its `Job`. Everything else goes through a `RunLauncher`, which `app/`
 * supplies because it has the transports. `local-launcher.ts` reaches a run through its lease and its
 * socket on this machine. For a run whose owner is elsewhere, those are its follower's (../far/).
 */

import type { Failure } from '../../base/errors.ts';
import type { PrepareOptions } from '../../build/prepare.ts';
import type { Binding } from '../../format/record/binding.ts';
import type { RunEvent } from '../../format/run/events.ts';
import type { AttachedRun, Watchers } from '../../runtime/attached-run.ts';
import type { JobOutcome } from '../job.ts';
import type { JobOptions } from '../job-options.ts';

export interface RunLauncher {
  /** Returns once the range is up or the build has ended, and throws if it failed. */
  start(request: RunRequest, watchers?: Watchers): Promise<JobOutcome>;
  /** By a live run's id, its project or its range. */
  attach(name: string): Promise<AttachedRun>;
  /** A run's events in batches, from its first until it ends. */
  follow(id: string, signal?: AbortSignal): AsyncGenerator<RunEvent[]>;
  /** Ends a run however it stands: live, abandoned, or over already. */
  stop(name: string, how?: 'stop' | 'finish'): Promise<Binding | null>;
  /** Follows again each far run whose follower has ended, and says which it cannot. */
  resume(): Promise<{ project: string; failure: Failure }[]>;
}

export interface RunRequest extends JobOptions, PrepareOptions {
  project?: string;
  /** Number the project when its usual name is taken, where `up` refuses. */
  asAnotherCopy?: boolean;
  /** Where `challenge` is defined, if not in the range's own challenges.yaml. */
  challengesFile?: string;
  starterPid?: number;
  /** Score, seal and stop once the process with that id has gone. */
  endsWithStarter?: boolean;
}
