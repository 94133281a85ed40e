import type { SubmissionReply } from '../../core/format/streams/submissions.ts';
import type { ExitStatus, TerminalSize } from '../../core/runtime/channel/channel.ts';

/** One call of a tool. */
export interface Call {
  signal: AbortSignal;
  /** Says what the call is waiting for. */
  report(status: string): void;
  /** When, by `performance.now()`, the client is first answered, finished or not. */
  replyBy: number;
  /** Which of the seat's clones, where it has several. */
  clone?: string;
}

export interface CommandOutcome extends ExitStatus {
  stdout: string;
  stderr: string;
}

export interface SeatTerminal {
  output: AsyncIterable<string>;
  write(text: string): Promise<void>;
  close(): Promise<void>;
}

/**
 * All that an agent can reach. The tools are built from this alone, so none of them can name a
 * user, a guest or an operation that the seat does not have.
 */
export interface Seat {
  /** What the agent is told: its task, or its scope. */
  brief: string;
  clones?: string[];
  /** Settles once the seat can be used. */
  ready: Promise<unknown>;
  exec(argv: string[], budgetMs: number, call: Call): Promise<CommandOutcome>;
  openTerminal?(name: string, size: TerminalSize, call: Call): Promise<SeatTerminal>;
  verifyGoal?(goal: string, value: string): Promise<SubmissionReply>;
  /** The client has gone. */
  leave(): Promise<void>;
}
