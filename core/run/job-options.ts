import type { ProcessIdentity } from '../base/processes.ts';
import type { GuestInputs } from '../build/inputs.ts';
import type { Prepared } from '../build/prepare.ts';
import type { BuildOptions } from '../build/types.ts';
import type { Grader } from '../challenge/armed-goal.ts';
import type { Checks } from '../challenge/proof/checks.ts';
import type { EvalPlace, PlannedRange } from '../format/eval/plan.ts';
import type { RunEvent } from '../format/run/events.ts';
import type { StoredRun } from '../format/run/state.ts';
import type { Challenge } from '../model/definition/challenges-schema.ts';
import type { Image } from '../runtime/images/image.ts';
import type { RecordWatcher } from '../runtime/recording/recorder.ts';

export const MAX_TIME_LIMIT_SECONDS = 24 * 3600;

export interface JobOptions extends BuildOptions {
  mode: 'build' | 'run';
  /** In a run: do what `build` would, first. */
  buildFirst?: boolean;
  /** In a run: build only if no build fits, and prove only if the checks have changed. */
  buildIfNeeded?: boolean;
  /** Hold the range up for inspection if the job fails. */
  keepFailed?: boolean;
  /** Hold the proof's boot up even when it passes. */
  keepProofBoot?: boolean;
  readinessSeconds?: number;
  /** Fixes the draws, which are otherwise new for each run. */
  seed?: string;
  /** The id of a challenge to plant and score, or `true` for the range's only one. */
  challenge?: string | true;
  /** With no challenge: the player has every guest, each as the user of its own program. */
  everyGuest?: boolean;
  /** Whether `verify_goal` says how a submission did. It does unless this is false. */
  feedback?: boolean;
  /** Counted from when the range is ready. The run is then scored and stopped. */
  timeLimitSeconds?: number;
  /** Count it from the player's first command instead, so that a busy machine costs a script no time. */
  timesFromFirstCommand?: boolean;
  /** The record's own folder or `s3://` prefix, in place of a new one under the usual base. */
  recordAt?: string;
  /** What the seals call this run, in place of its project. */
  sampleId?: string;
  /** A file to which the owner writes the run's `SampleResult` as it ends. */
  resultFile?: string;
  /** The attempt of an eval that this run is. It goes into the record, and gives the run its id. */
  place?: EvalPlace;
  /** The ranges of that eval's plan. One that is none of them is refused. */
  planned?: PlannedRange[];
  /** A harness will give its account of the sample, so at a time limit the seal waits for it. */
  hasHarness?: boolean;
  /** In a run: do all that comes before the boot, and end there. */
  untilBuilt?: boolean;
}

export interface BuildWork {
  checks: Checks | undefined;
  /** Undefined when an existing build will do, so that its recipes need not be at hand. */
  inputs: Map<string, GuestInputs> | undefined;
}

/** What a run has once it is built and its images are on its engine. */
export interface ReadyToBoot {
  images: Map<string, Image>;
  /** For an attempt of an eval. */
  range: PlannedRange | undefined;
}

export interface JobSetup extends JobOptions {
  id: string;
  project: string;
  /** Where the owner serves its API. */
  socket: string;
  starter: ProcessIdentity | null;
  prepared: Prepared;
  /** Given, the range is built first. */
  buildWork?: BuildWork;
  played?: Challenge;
  /** Where `played` is defined, if not in the range's own challenges.yaml. */
  challengesFile?: string;
  endsWithStarter?: boolean;
  onEvent?(event: RunEvent): void;
  /** These four are a far owner's, whose client has done all that comes before the boot. */
  ready?: ReadyToBoot;
  grader?: Grader;
  recordWatcher?: RecordWatcher;
  onSummary?(run: StoredRun): void;
}
