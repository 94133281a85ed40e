/**
 * A `Channel` runs commands and terminals in one guest, and `operations` builds files and captured
 * output on that. `ProcessChannel` adds budgets and cancelling to any way of starting a process.
 */
import type { Readable } from 'node:stream';
import type { RootProcess } from '../../format/streams/links.ts';

export const DEFAULT_BUDGET_MS = 600_000;
export const MAX_BUDGET_MS = 24 * 3600 * 1000;
export const OUTPUT_LIMIT_BYTES = 16 * 2 ** 20;
export const FILE_LIMIT_BYTES = 2 ** 30;
export const FILE_BUDGET_MS = 60_000;

/** The exit status of a command that outran its budget. */
export const BUDGET_EXPIRED = 124;

/** As a `user`: the one that the guest's own program runs as. */
export const SERVICE_USER = '';
/** As a `cwd`: the folder that the guest's own program starts in. */
export const SERVICE_FOLDER = '.';

export interface ExecOptions {
  /** Root when omitted. */
  user?: string;
  /** The user's home when omitted. */
  cwd?: string;
  env?: Record<string, string>;
  /** Enforced in the guest: on expiry the command's whole process group is killed. Infinity is none. */
  budgetMs?: number;
  /** What the command leaves in the background lives on, unless it is cancelled or runs out of time. */
  keepsBackground?: boolean;
  input?: Uint8Array | Readable;
  /** The command reads a known length, and so need not be told where its input ends. */
  countsInput?: boolean;
  signal?: AbortSignal;
}

export interface RunOptions extends ExecOptions {
  /** Called when the command has begun in the guest, which on a busy machine is seconds later. */
  onStart?(root: RootProcess): void;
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

export interface ReadOptions extends Pick<ExecOptions, 'user' | 'cwd' | 'signal'> {
  /** A larger file is refused. `OUTPUT_LIMIT_BYTES` when omitted. */
  maxBytes?: number;
}

export interface WriteOptions extends Pick<ExecOptions, 'user' | 'cwd' | 'signal'> {
  /** Octal, such as `644`. Given a mode, the file is replaced; otherwise it keeps its owner. */
  mode?: string;
}

export interface TerminalSize {
  cols: number;
  rows: number;
}

export type TerminalOptions = TerminalSize & Pick<ExecOptions, 'user' | 'cwd'>;

export interface GuestTerminal {
  /** Its shell, as the guest numbers it. */
  pid: number;
  output: AsyncIterable<Buffer>;
  write(text: string): void;
  resize(size: TerminalSize): Promise<void>;
  /** Hangs up on the shell. */
  close(): Promise<void>;
}

/** The way into one guest. It never crosses the range's network. */
export interface Channel {
  readonly guest: string;
  /** Runs a command to its end. By default, whatever it leaves in its process group is killed. */
  run(argv: string[], options: RunOptions, onOutput: OutputSink): Promise<ExitStatus>;
  /** The argv that runs a POSIX script with the usual tools, even where the image has no shell. */
  script(text: string, ...args: string[]): string[];
  openTerminal(options: TerminalOptions): Promise<GuestTerminal>;
}
