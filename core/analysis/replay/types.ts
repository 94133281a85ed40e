/** What a replay answers with. Times are Unix seconds, or seconds from 0 when a cast gives no date. */

import type { ExpectedSeals } from '../../format/record/format.ts';
import type { PlayedChallenge } from '../../format/streams/challenge-log.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { Badges } from '../../verify/report.ts';
import type { Assessment, BadgeCard } from '../../verify/words/assess.ts';
import type { GivenKey } from '../review/anchor-origin.ts';

/** What a reviewer gave to check a record, or its vault, against. */
export interface ReplayAnchors extends GivenKey {
  expectSeals?: ExpectedSeals;
}

/** The chunk of a record that something was read from. */
export interface Citation {
  writer: string;
  stream: string;
  seq: number;
  sha256: string;
  /** False from its writer's first break on. */
  verified: boolean;
}

export interface TimeRange {
  from: number;
  to: number;
}

export type LaneKind =
  'stages' | 'goals' | 'terminal' | 'segment' | 'exec' | 'console' | 'telemetry' | 'log';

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
  kind: 'command' | 'marker' | 'stage' | 'process' | 'goal' | 'line';
  wall: number;
  /** When a stage ended. */
  end?: number;
  /** When the prompt of a command was shown. */
  prompted?: number;
  text: string;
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
  plan?: Plan;
  challenges: PlayedChallenge[];
  /** What could not be shown, and why. */
  notices: string[];
}

export interface Screen {
  cols: number;
  rows: number;
  /** The visible rows as plain text. */
  text: string;
  /** Scrollback and screen, with no escape sequence but colours and styles. */
  styled: string;
  /** Its place, in rows above the last styled one. Absent while it is hidden. */
  cursor?: { column: number; up: number };
  citation?: Citation;
}

export interface PacketRow {
  id: number;
  number: number;
  wall: number;
  /** Exact decimal Unix seconds; null when the capture gives none. */
  time: string | null;
  length: number;
  segment: string;
  src: string;
  dst: string;
  srcName?: string;
  dstName?: string;
  srcPort?: number;
  dstPort?: number;
  protocol: string;
  info: string;
  citation?: Citation;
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

export interface PacketField {
  /** Its name in a filter. */
  name: string;
  value: number | string;
  text: string;
  start: number;
  length: number;
}

export interface PacketLayer {
  name: string;
  start: number;
  fields: PacketField[];
}

export interface PacketDetail {
  row: PacketRow;
  layers: PacketLayer[];
  /** Base64. */
  bytes: string;
  /** Its conversation, when that is TCP or UDP. */
  flow?: number;
}

export interface Conversation {
  flow: number;
  transport: string;
  protocol: string;
  segment: string;
  src: string;
  dst: string;
  srcName?: string;
  dstName?: string;
  srcPort?: number;
  dstPort?: number;
  packets: number;
  bytes: number;
  /** Those that `src`, which spoke first, sent. */
  sentPackets: number;
  sentBytes: number;
  start: number;
  end: number;
  /** Selects its packets. */
  filter: string;
}

export interface StreamPart {
  fromClient: boolean;
  wall: number;
  /** Base64. */
  bytes: string;
  /** Bytes just before this part that were never captured. */
  missing: number;
}

export interface FollowedStream {
  client: string;
  server: string;
  parts: StreamPart[];
  /** It goes on beyond the limit. */
  truncated: boolean;
  unverified: boolean;
}

export interface LaneDrawing {
  lane: string;
  counts: number[];
  moments: Moment[];
}
