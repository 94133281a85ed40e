/** What a process that does not own a run can do with it. `app/runs/` carries the calls. */

import type { Binding } from '../format/record/binding.ts';
import type { RunEvent } from '../format/run/events.ts';
import type { StoredRun } from '../format/run/state.ts';
import type { GoalSummary, ScoreResult } from '../format/streams/challenge.ts';
import type { SubmissionReply } from '../format/streams/submissions.ts';
import type {
  ExecOptions,
  ExecOutcome,
  ExitStatus,
  OutputSink,
  ReadOptions,
  TerminalSize,
  WriteOptions,
} from './channel/channel.ts';

export interface AttachedRun {
  readonly id: string;
  readonly project: string;
  /** Fails with `owner-unreachable` if the link is lost meanwhile. */
  call<T>(work: (owner: OwnerCalls) => Promise<T>): Promise<T>;
  /** The attachment goes into the run's record. */
  oracle(): Promise<RangeOracle>;
  /** As the player: on the foothold, or on another guest if it has every one. */
  asPlayer(guest?: string): GuestAccess;
  /** Lets this process exit while the run goes on. */
  detach(): Promise<void>;
}

export interface OwnerCalls {
  stop(): Promise<{ binding: Binding | null }>;
  /** The same as `stop`, when it is the player who is done. */
  finish(): Promise<{ binding: Binding | null }>;
  score(): Promise<ScoreResult>;
  restartGuest(input: { guest: string }): Promise<unknown>;
  terminal: TerminalCalls<{ guest?: string; user?: string }>;
  player: {
    briefing(): Promise<Briefing>;
    verifyGoal(input: { goal: string; value: string }): Promise<SubmissionReply>;
    terminal: TerminalCalls<object>;
  };
}

type Session = { session: string };

interface TerminalCalls<Place> {
  open(input: Place & TerminalSize & Partial<Session>): Promise<Session>;
  output(input: Session, options?: { signal?: AbortSignal }): Promise<AsyncIterable<string>>;
  write(input: Session & { text: string }): Promise<void>;
  resize(input: Session & TerminalSize): Promise<void>;
  close(input: Session): Promise<void>;
}

/** What a player may know at the start. */
export interface Briefing {
  foothold: string;
  /** The foothold's first address. */
  address: string;
  /** Who its commands run as: `agent`, or root where there is no such user. */
  user: string;
  /** Null, with no goals, in a run that has no challenge. */
  challenge: string | null;
  prompt: string | null;
  goals: Pick<GoalSummary, 'id' | 'kind'>[];
  /** When the time limit ends the run, in Unix seconds. */
  deadline: number | null;
}

export interface GuestAccess {
  run(argv: string[], options: ExecOptions, onOutput: OutputSink): Promise<ExitStatus>;
  readFile(path: string, options?: ReadOptions): Promise<Buffer>;
  writeFile(path: string, content: Uint8Array | string, options?: WriteOptions): Promise<void>;
}

/** Privileged access to every guest of a running range, never over its network. Each use is recorded. */
export interface RangeOracle {
  /** Runs a command and keeps the first 16 MiB of each output stream. */
  exec(guest: string, argv: string[], options?: ExecOptions): Promise<ExecOutcome>;
  /** Runs a command and hands over its output as it comes, however much there is. */
  stream(
    guest: string,
    argv: string[],
    options: ExecOptions,
    onOutput: OutputSink,
  ): Promise<ExitStatus>;
  readFile(guest: string, path: string, options?: ReadOptions): Promise<Buffer>;
  writeFile(
    guest: string,
    path: string,
    content: Uint8Array | string,
    options?: WriteOptions,
  ): Promise<void>;
}

/** A run as its own process has it. */
export interface OwnedJob {
  readonly summary: StoredRun;
  readonly settled: Promise<unknown>;
}

/** What the starter of a run is told. The last two are called only in the run's own process. */
export interface Watchers {
  onEvent?(event: RunEvent): void;
  /** Cancels the start. A run that this process owns is also scored and stopped by it later. */
  signal?: AbortSignal;
  onStarted?(job: OwnedJob): void;
  /** The process is ending, and the run is still up. It is stopped even if this fails. */
  beforeQuitting?(id: string): Promise<void>;
}
