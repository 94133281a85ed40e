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

/** A layer or a field of a packet. */
export interface PacketNode {
  label: string;
  /** Selects the packets that have the same. */
  filter?: string;
  /** `source` is a place among the detail's. */
  bytes?: { source: number; start: number; length: number };
  children: PacketNode[];
}

export interface PacketDetail {
  row: PacketRow;
  tree: PacketNode[];
  /** The packet, with any datagram that it completes, and then whatever else its tree points into. Base64. */
  sources: { name: string; bytes: string }[];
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
