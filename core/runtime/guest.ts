import type { GuestKind, PlanGuest } from '../model/plan/types.ts';
import type { AgentSession } from './channel/agent-session.ts';
import type { Channel } from './channel/channel.ts';
import type { HelperShell } from './docker/helpers/helper-shell.ts';
import type { Target } from './docker/helpers/wiring-helper.ts';
import type { Listeners } from './docker/listeners.ts';

/** One machine of a live range, whichever way it runs. */
export interface Guest {
  readonly kind: GuestKind;
  readonly plan: PlanGuest;
  readonly channel: Channel;
  /** Answers sooner than `channel`, by leaving a shell in the guest between commands. */
  readonly quickChannel?: Channel;
  readonly bootsSystemd: boolean;
  /** It has no init to ask whether it has booted, so the wiring helper looks at its program. */
  readonly isWatchedBooting?: boolean;
  /** The connection to a VM's agent, while there is one. */
  readonly session?: AgentSession | undefined;
  /** Starts its container as far as the gate, where it waits to be wired. */
  start(): Promise<Target>;
  /** Its container. That of a VM holds QEMU, and none of the guest's processes or addresses. */
  target(): Promise<Target>;
  release(): void;
  /** `shell` is the wiring helper's, which stays only for guests that are `isWatchedBooting`. */
  waitUntilReady(timeoutMs: number, shell: HelperShell): Promise<void>;
  /** Returns once its health check has passed, if it has one. */
  waitUntilHealthy?(signal: AbortSignal): Promise<void>;
  /** Returns once its program has ended with status 0. */
  waitUntilCompleted?(timeoutMs: number, signal: AbortSignal): Promise<void>;
  /** The programs that listen in it. `shell` is the wiring helper's. */
  listeners(shell: HelperShell): Promise<Listeners>;
  /** The systemd services that hold a port: an empty name for a holder in none, `init` for systemd. */
  listenerUnits(shell: HelperShell, port: number): Promise<string[]>;
  /** Asks it to shut down, and kills it if it has not within the grace period. */
  shutDown(): Promise<void>;
  /** Saves a guest that has shut down as an image that boots as its own did. Returns the digest. */
  capture(tag: string, labels: Record<string, string>): Promise<string>;
  remove(): Promise<void>;
}
