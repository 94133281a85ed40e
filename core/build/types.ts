import type { Checks } from '../challenge/proof/checks.ts';
import type { Proof } from '../format/build/manifest.ts';
import type { Plan } from '../model/plan/types.ts';
import type { GuestContainers } from '../runtime/guest-containers.ts';
import type { ImageStore } from '../runtime/images/image-store.ts';
import type { BootOptions, LiveRange } from '../runtime/live-range.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import type { GuestInputs } from './inputs.ts';
import type { ProofHost } from './prove-build.ts';
import type { SettleOptions } from './settle.ts';

export interface BuildOptions extends SettleOptions {
  /** Boot and verify even when nothing has changed. */
  reverify?: boolean;
  /** Stop after verification, with the range up, nothing captured and no manifest. */
  stopBeforeCapture?: boolean;
  /** Run the checks again on what is built. A pass is saved, and a failure changes nothing. */
  proveOnly?: boolean;
  /** Wait for another build of the range, and take a refusal as final until something changes. */
  isForRun?: boolean;
  recipeBudgetSeconds?: number;
  buildNameserver?: string;
  uplinkNetwork?: string;
}

export interface BuildSubject {
  loaded: LoadedRange;
  plan: Plan;
  containers: GuestContainers;
  aliased: Set<string>;
  inputs: Map<string, GuestInputs>;
  checks: Checks | undefined;
}

/** The build's owner holds its range, so that it can keep one that failed. */
export interface BuildHost extends ProofHost {
  imageStore: ImageStore;
  boot(
    options: Pick<BootOptions, 'plan' | 'images' | 'forwardDns' | 'uplinkNetwork'>,
  ): Promise<LiveRange>;
  tearDown(): Promise<void>;
}

export interface BuildResult {
  cached: boolean;
  rebuilt: string[];
  reused: string[];
  /** The manifest's path, or null when none was made. */
  manifest: string | null;
  verified_at: string;
  /** Null when the range has no checks, or they were not reached. */
  proof: Proof | null;
}
