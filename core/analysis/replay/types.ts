/** What a replay answers with. Times are Unix seconds, or seconds from 0 when a cast gives no date. */

import type { ExpectedSeals } from '../../format/record/format.ts';
import type { PlayedChallenge } from '../../format/streams/challenge-log.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { Badges } from '../../verify/report.ts';
import type { Assessment, BadgeCard } from '../../verify/words/assess.ts';
import type { Citation } from '../citation.ts';
import type { PacketRow } from '../packets/types.ts';
import type { GivenKey } from '../review/anchor-origin.ts';
import type { TimeRange } from '../series.ts';

/** What a reviewer gave to check a record, or its vault, against. */
export interface ReplayAnchors extends GivenKey {
  expectSeals?: ExpectedSeals;
}

export type LaneKind =
  | 'stages'
  | 'goals'
  | 'transcript'
  | 'terminal'
  | 'segment'
  | 'exec'
  | 'console'
  | 'telemetry'
  | 'log';

export interface Lane {
  id: string;
  kind: LaneKind;
  name: string;
  /** `unverified` when any of it is past a break, or it is in no chain at all. */
  state: 'verified' | 'gaps' | 'unverified';
  unverified?: TimeRange;
  gaps: (TimeRange & { cause: string; dropped: number })[];
}

/** One thing that happened: a command, a marker, a stage, a process, a line of a log. */
export interface Moment {
  lane: string;
  kind: 'command' | 'marker' | 'stage' | 'process' | 'goal' | 'line' | 'message';
  wall: number;
  /** When a stage ended. */
  end?: number;
  /** When the prompt of a command was shown. */
  prompted?: number;
  text: string;
  /** Of a process. */
  pid?: number;
  /** The id of a packet that a search found. */
  packet?: number;
  failed?: boolean;
  citation?: Citation;
}

/** A typed command, with the time in which its effects are looked for. */
export interface TypedCommand extends Moment, TimeRange {
  /** When its output was all on the screen. */
  done: number;
}

export interface Summary {
  /** Grows whenever an answer may have changed. */
  revision: number;
  kind: 'record' | 'capture' | 'cast';
  location: string;
  /** What its findings are kept under. */
  notebook: string;
  start: number;
  end: number;
  dated: boolean;
  /** The share of a file that has been read, while it is being read. */
  progress?: number;
  badges?: Badges;
  /** Of a record, or of the vault that holds it: as Review gives it. */
  verdict?: Assessment & { cards: BadgeCard[] };
  /** Seconds by which the times of two lanes may disagree, and what that is judged from. */
  tolerance?: { seconds: number; reasons: string[] };
  /** A cast's own advice on how long a pause may last in playback. */
  idleLimit?: number;
  lanes: Lane[];
  terminals: { lane: string; name: string; guest?: string; console: boolean }[];
  packets: number;
  canaries: number;
  /** Packets in tunnels and the like, whose conversations are listed only from outside, or not at all. */
  undecoded: number;
  /** Whether Wireshark's engine is installed. */
  dissects: boolean;
  plan?: Plan;
  challenges: PlayedChallenge[];
  /** Goals that are known only by their plants, as in another tool's record. */
  plantedGoals: string[];
  /** What could not be shown, and why. */
  notices: string[];
}

export interface GoalPackets {
  /** The first few of `total`, in time order. */
  rows: PacketRow[];
  total: number;
  /** The id of the one that the score names as its corroboration. */
  cited?: number;
  /** Where the secret is among the bytes of each of those rows. */
  secrets: { packet: number; start: number; length: number }[];
  /** False when there were too many to search them all. */
  isComplete: boolean;
}

export interface LaneDrawing {
  lane: string;
  counts: number[];
  moments: Moment[];
}
