/**
 * What a range needs from a machine. A `RangeRuntime` keeps images and boots a plan into a
 * `LiveRange`, whose guests are reached through channels (channel/) and watched by a recorder
 * (recording/). docker/ implements it and is the only code that knows Docker; testing/ has a fake.
 * A run holds a lease while it has anything on a machine, and the reaper clears up after a dead one.
 */

import type { Duplex } from 'node:stream';
import type { StudioError } from '../base/errors.ts';
import type { Plan } from '../model/plan/types.ts';
import type { Image } from './images/image.ts';
import type { ImageStore } from './images/image-store.ts';
import type { BootOptions, LiveRange } from './live-range.ts';
import type { RunContext } from './run-context.ts';

export interface RangeRuntime {
  /** Kept with each run, so that a sweep can find the machine again. */
  readonly address: string;
  readonly imageStore: ImageStore;
  /** Set for a machine on which a run can have its owner, so that it outlasts the connection. */
  readonly farOwners?: FarOwners;
  /** Throws `range-too-large` for a plan that could never be admitted. */
  requireFits(plan: Plan): void;
  /** Starts nothing. Whoever makes one calls its `remove`, whether or not its `boot` succeeded. */
  createRange(run: RunContext, options: BootOptions): Promise<LiveRange>;
  /** The runs of this state folder that have anything on the machine. */
  listRuns(): Promise<{ id: string; project: string }[]>;
  /** Removes all that a run has on the machine, by its id alone. It is repeatable. */
  removeRun(id: string): Promise<void>;
  /** Reports, once, that the machine has stopped or restarted, or can no longer be reached. */
  watch(onLost: (lost: StudioError) => void): LossWatch;
}

/** All that a follower or a sweep needs of the machine or cluster that has a run. */
export interface RunHolder extends Pick<RangeRuntime, 'address' | 'removeRun'> {
  readonly farOwners?: Pick<FarOwners, 'connect'>;
}

/** What a run will ask of the place that its owner is given. */
export interface OwnerNeeds extends Pick<BootOptions, 'plan' | 'uplinkNetwork' | 'onQueued'> {
  images: Map<string, Image>;
  timeLimitSeconds: number | undefined;
}

/** The processes that own runs on another machine. `removeRun` removes one with its run. */
export interface FarOwners {
  /**
   * Starts one that waits for its order, and gives the images as its engine names them. Undefined
   * if the machine turns out unable to hold one.
   */
  start(run: RunContext, needs: OwnerNeeds): Promise<Map<string, Image> | undefined>;
  /** Any stream of bytes to it and back. Throws `owner-died` or `pod-…` once it can never answer again. */
  connect(id: string): Promise<Duplex>;
}

export interface LossWatch {
  /** After a failure: if the machine's loss caused it, waits until that has been reported. */
  check(): Promise<void>;
  /** Ends the watch, and gives the loss if there was one. */
  stop(): StudioError | undefined;
}
