/** What is kept of a run on its machine, beside its events. */
import type { Failure } from '../../base/errors.ts';
import type { ScoreResult } from '../streams/challenge.ts';

export type RunStatus =
  | 'preparing'
  | 'building'
  | 'queued'
  | 'booting'
  | 'running'
  /** A build's range, held up for inspection. */
  | 'kept'
  | 'stopping'
  | 'finished'
  | 'cancelled'
  | 'failed'
  /** Its owner died, and a sweep removed what was left. */
  | 'reaped';

export function hasEnded(status: RunStatus): boolean {
  return ['finished', 'cancelled', 'failed', 'reaped'].includes(status);
}

/** What ended a run that came up: its player, a Stop, or the clock. */
export type EndedBy = 'finished' | 'stopped' | 'time-limit';

/** A build or run, live or past. */
export interface RunSummary {
  id: string;
  project: string;
  range: string;
  /** The definition file or bundle that it came from. */
  path: string;
  mode: 'build' | 'run';
  status: RunStatus;
  owner_pid: number;
  started: number;
  ended: number | null;
  /** The record's location, once there is one. */
  evidence: string | null;
  failure: Failure | null;
  /** The id of the challenge that it plays. */
  challenge?: string;
  /** The time limit that it was started with, in seconds. */
  time_limit_s?: number;
  /** When its time limit ends it. */
  deadline?: number;
  ended_by?: EndedBy;
  result?: ScoreResult;
  /** Its owner is on another machine, and this keeps the rest of the summary from being current. */
  interruption?: Failure;
}

export interface StoredRun extends RunSummary {
  /** The engine that it used, once it had one. */
  engine: string | null;
  /** Guests that have stopped while the range is up. */
  stopped_guests?: string[];
}

/** A run's claim on its project name and its containers. The file's time is its last renewal. */
export interface Lease {
  version: 1;
  id: string;
  project: string;
  owner: { pid: number; started: string };
  /** The process that is waiting for this run to come up, when that is not its owner. */
  starter: Lease['owner'] | null;
  /** Where its owner serves its API. Null for work that has none, such as making an image. */
  socket: string | null;
  ttl_s: number;
  /** The run's owner is on another machine, and `owner` is only the process that follows it. */
  far?: true;
}
