/**
 * Every stream of a run's record, by the part of its name before any `/`. A writer is handed the
 * type of its lines from here, and so is each reader. A new stream starts as an entry below.
 */

import type { Stamp } from '../record/format.ts';
import type { ChallengeEvent, PlantEvent, ProbeLine, SubmissionEvent } from './challenge.ts';
import type { EvalLine } from './eval.ts';
import type { HarnessEvent } from './harness.ts';
import type { LinkLine } from './links.ts';
import type {
  ClockLine,
  CoverageLine,
  ExecLine,
  ExecMetaLine,
  HeartbeatLine,
  TelemetryPollLine,
} from './observers.ts';
import type { OracleEvent, PlayerEvent, TerminalEvent } from './player.ts';
import type { StageLine } from './stages.ts';

/** The `driver` writer's streams whose lines are stamped as they are written. */
export interface Notes {
  eval: EvalLine;
  challenge: ChallengeEvent;
  plants: PlantEvent;
  submissions: SubmissionEvent;
  player: PlayerEvent;
  oracle: OracleEvent;
  harness: HarnessEvent;
  'terminal-meta': TerminalEvent;
  /** Vouches for a cast file beside the record. */
  casts: { event: 'cast'; session: string; file: string; sha256: string };
  draws: { event: 'drawn'; seed: string; draws: Record<string, string | number> };
  /** A guest is pinned again each time that it restarts. */
  session: { event: 'pinned' | 're-pinned'; guest: string; session: string };
  limits: { event: 'disk-limit'; guest: string; used_bytes: number; disk_gb: number };
}

/** The streams that hold one JSON object a line. */
export type Lines = { [Name in keyof Notes]: Notes[Name] & Stamp } & {
  stages: StageLine;
  /** A copy of the stages that check a guest. */
  verify: StageLine;
  coverage: CoverageLine;
  heartbeat: HeartbeatLine;
  clock: ClockLine;
  exec: ExecLine;
  'exec-meta': ExecMetaLine;
  links: LinkLine;
  'telemetry-meta': TelemetryPollLine;
  probe: ProbeLine;
};

/** The rest hold bytes as they were observed. */
export type StreamKind =
  keyof Lines | 'pcap' | 'capture-stderr' | 'console' | 'terminal' | 'telemetry';

/** What follows a `/` is a guest, a segment, a collector, a goal or a terminal. */
export type StreamName<Kind extends StreamKind = StreamKind> = Kind | `${Kind}/${string}`;
