import type { AgentSession } from '../channel/agent-session.ts';
import type { Guest } from '../live-range.ts';
import type { HelperShell } from './helpers/helper-shell.ts';
import type { Target } from './helpers/wiring-helper.ts';

/** A guest as its range starts, wires and removes it. */
export interface DockerGuest extends Guest {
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
  remove(): Promise<void>;
}
