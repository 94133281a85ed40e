/** What is said of packets. Pure, so that the studio's pages can import it. */
import type { Citation } from '../citation.ts';

export interface Ends {
  src: string;
  dst: string;
  srcName?: string;
  dstName?: string;
  srcPort?: number;
  dstPort?: number;
}

export interface PacketRow extends Ends {
  id: number;
  number: number;
  wall: number;
  /** Exact decimal Unix seconds; null when the capture gives none. */
  time: string | null;
  length: number;
  segment: string;
  protocol: string;
  info: string;
  citation?: Citation;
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

export interface Conversation extends Ends {
  flow: number;
  transport: string;
  protocol: string;
  segment: string;
  packets: number;
  bytes: number;
  /** Those that `src`, which spoke first, sent. */
  sentPackets: number;
  sentBytes: number;
  start: number;
  end: number;
  /** Selects its packets. */
  filter: string;
  /** Of its first packet. */
  citation?: Citation;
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
