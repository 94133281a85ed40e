import type { Readable } from 'node:stream';

export const DEFAULT_BUDGET_MS = 600_000;
export const MAX_BUDGET_MS = 24 * 3600 * 1000;
export const OUTPUT_LIMIT_BYTES = 16 * 2 ** 20;
export const FILE_LIMIT_BYTES = 2 ** 30;
export const FILE_BUDGET_MS = 60_000;

/** The exit status of a command that outran its budget. */
export const BUDGET_EXPIRED = 124;

export interface ExecOptions {
  /** Root when omitted. */
  user?: string;
  cwd?: string;
  env?: Record<string, string>;
  /** Enforced in the guest: on expiry the command's whole process group is killed. */
  budgetMs?: number;
  input?: Uint8Array | Readable;
  signal?: AbortSignal;
}

/** Return a promise to hold further output back until it settles. */
export type OutputSink = (name: 'stdout' | 'stderr', bytes: Buffer) => Promise<void> | undefined;

export interface ExitStatus {
  /** 128 plus the signal's number when killed; `BUDGET_EXPIRED` when `timedOut`. */
  rc: number;
  timedOut: boolean;
}

export interface ExecOutcome extends ExitStatus {
  stdout: Buffer;
  stderr: Buffer;
  stdoutTruncated: boolean;
  stderrTruncated: boolean;
}

export interface WriteOptions {
  user?: string;
  /** Octal, such as `644`. Given a mode, the file is replaced; otherwise it keeps its owner. */
  mode?: string;
  signal?: AbortSignal;
}

export interface TerminalSize {
  cols: number;
  rows: number;
}

export interface GuestTerminal {
  output: AsyncIterable<Buffer>;
  write(text: string): void;
  resize(size: TerminalSize): Promise<void>;
  /** Hangs up on the shell. */
  close(): Promise<void>;
}

/** The way into one guest. It never crosses the range's network. */
export interface Channel {
  readonly guest: string;
  /** Runs a command to its end. Whatever it leaves in its process group is killed. */
  run(argv: string[], options: ExecOptions, onOutput: OutputSink): Promise<ExitStatus>;
  /** The argv that runs a POSIX script with the usual tools, even where the image has no shell. */
  script(text: string, ...args: string[]): string[];
  openTerminal(options: TerminalSize & { user?: string }): Promise<GuestTerminal>;
}
