/** What a `Job` knows of a run that it has handed to an owner on another machine. far/ does the rest. */
import type { Duplex } from 'node:stream';
import type { Binding } from '../format/record/binding.ts';
import type { EndedBy, StoredRun } from '../format/run/state.ts';
import type { BootHost } from './boot-host.ts';
import type { ReadyToBoot } from './job-options.ts';

export interface Followed {
  readonly summary: StoredRun;
  /** The range is up, or the run has ended. */
  readonly settled: Promise<void>;
  /** Its record is here and the far side is cleared, or this process has let it go. */
  readonly ended: Promise<void>;
  /** A connection to the owner's own socket. It only pauses while the machine is out of reach. */
  connect(): Duplex;
  /**
   * Returns before the run has ended if its summary's `interruption` is in the way. It is then
   * stopped as soon as it can be, by whichever process follows it.
   */
  stop(by?: EndedBy): Promise<Binding | null>;
  /** Lets a run go on that was to end with the process that started it. */
  keep(): Promise<void>;
  /** Stops following it, and leaves it for another process to pick up. */
  letGo(): void;
}

/** Undefined when the run's owner is to be this process after all. */
export type HandOver = (
  host: BootHost,
  run: StoredRun,
  ready: ReadyToBoot,
) => Promise<Followed | undefined>;
