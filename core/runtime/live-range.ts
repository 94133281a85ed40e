import { StudioError } from '../base/errors.ts';
import type { Plan, PlanGuest } from '../model/plan/types.ts';
import type { Channel } from './channel/channel.ts';
import type { GuestContainers } from './guest-containers.ts';
import type { Image } from './images/image.ts';
import type { RangeProbes } from './probes.ts';
import type { Recorder } from './recording/recorder.ts';

export const DEFAULT_READINESS_SECONDS = 300;

export interface EgressOptions {
  /** A Docker network, or `none`. Omitted, the engine's usual way out. */
  uplinkNetwork?: string;
  /** For builds: networks whose DNS also forwards, to this server or else the uplink's own. */
  forwardDns?: { networks: string[]; nameserver?: string };
}

export interface BootOptions extends EgressOptions {
  plan: Plan;
  /** By guest name. */
  images: Map<string, Image>;
  containers: GuestContainers;
  draws?: Record<string, string | number>;
  readinessSeconds?: number;
  /** Builds are not recorded. */
  recorder?: Recorder;
  /** Others may claim the engine's memory at the same moment, under no lock of ours. */
  hasRivals?: boolean;
  onQueued(queued: boolean): void;
  /** Called while it is queued: the run ahead may have died while holding its memory. */
  sweep(): Promise<unknown>;
}

/** One machine of a live range, whichever way it runs. */
export interface Guest {
  readonly plan: PlanGuest;
  readonly channel: Channel;
  /** Answers sooner than `channel`, by leaving a shell in the guest between commands. */
  readonly quickChannel?: Channel;
  /** As quick, with a shell of its own. Only for questions to its init that decide no score. */
  readonly initChannel?: Channel;
  readonly bootsSystemd: boolean;
  /** Asks it to shut down, and kills it if it has not within the grace period. */
  shutDown(): Promise<void>;
  /** Saves a guest that has shut down as an image that boots as its own did. Returns the digest. */
  capture(tag: string, labels: Record<string, string>): Promise<string>;
}

/** A plan, running. */
export interface LiveRange extends RangeProbes {
  readonly plan: Plan;
  /** Whether the boot got far enough to leave something worth inspecting. */
  readonly hasStartedGuests: boolean;
  /** Returns once every guest is ready. No guest runs before it is wired and capture is listening. */
  boot(): Promise<void>;
  guest(name: string): Guest;
  /** The guests that are not running, among those whose settings allow that: one may have had one task. */
  endedGuests(): Promise<Set<string>>;
  /** For a range that booted with no recorder. */
  recordFromNow(recorder: Recorder): Promise<void>;
  /** Reboots one guest and rewires it. Its files are kept, and the others stay up. */
  restart(name: string): Promise<void>;
  /** Lends a guest's place on the network to a fresh copy of it. Only the copy's packets are recorded. */
  withCopyOf<T>(name: string, work: (channel: Channel) => Promise<T>): Promise<T>;
  /** A Linux machine beside the range, with the way out that it was given, for recipes to run on. */
  workbench(): Promise<Channel>;
  /** Guests go first and capture last, so that no guest ever runs unobserved. */
  remove(): Promise<void>;
}

export function unknownGuest(plan: Plan, name: string): StudioError {
  return new StudioError(
    'unknown-guest',
    `The range "${plan.range.name}" has no guest "${name}".`,
    `Use one of: ${plan.guests.map((known) => known.name).join(', ')}.`,
  );
}
