/** The lines of the streams in which a run's observers report, and vouch for themselves. */
import type { Stamp } from '../record/format.ts';
import type { Declaration, Mark } from './coverage.ts';

export type CoverageLine = Stamp &
  (
    | Declaration
    | { event: 'mark'; mark: Mark }
    /** `frames` is each segment's count just before it was sent, and is stored as an object. */
    | { event: 'canary'; nonce: string; frames: Map<string, number> }
  );

export type ClockLine = Stamp & ({ kind: 'clock' } | { kind: 'wall-jump'; drift_s: number });

export interface CaptureHeartbeat {
  source: string;
  state: string;
  restarts: number;
  kernel_drops: number;
  shipped_chunks: number;
  watermark_wall: number | null;
}

export type HeartbeatLine = { wall: number } & (
  | CaptureHeartbeat
  | { source: string; tap_errors: number; status_available: boolean; final: boolean }
  | { source: string; bytes: number }
);

/** One program that started in a guest. */
export interface ExecLine {
  seq: number;
  ts_ms: number;
  /** For a container, as the engine's host numbers it. */
  pid: number;
  ppid?: number;
  uid?: number;
  guest_pid?: number;
  comm: string;
  argv: string[];
  truncated: boolean;
  argv_unread?: true;
  /** `CODE+DATA`: the sizes of the program's segments, which a copy under any name shares. */
  layout?: string;
}

export type WitnessTrouble =
  | { outcome: 'restarted'; restarts: number; session?: string }
  | { outcome: 'error'; error: string }
  | { outcome: 'unsupported'; reason: string; errno: number | null; detail: string };

/** Vouches for the `events` since the poll before. */
export interface WitnessPoll {
  outcome: 'ok';
  next_seq: number;
  events: number;
  drops: number;
  restarts: number;
  canaries: string[];
  /** For a VM: when it was asked, and what it watches with. */
  monotonic?: number | null;
  via?: string;
}

export type ExecMetaLine = { host_ts: number } & (WitnessPoll | WitnessTrouble);

/** Of the process that keeps a log open. */
export type ProducerState = 'running' | 'stopped' | 'gone';

/** What one reading of a collector found. */
export interface TelemetryPoll {
  outcome: string;
  watermark?: number | string | null;
  advanced?: boolean;
  truncated?: boolean;
  anomaly?: string;
  producer?: ProducerState;
  replay?: boolean;
  rc?: number;
  bytes?: number;
  error?: string;
}

export interface TelemetryPollLine extends TelemetryPoll, Stamp {
  kind: 'poll';
  collector: string;
  guest: string;
  poll: number;
  errors: number;
  attempts: number;
}
