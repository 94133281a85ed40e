/** A record as Replay shows it. Times are Unix seconds; `verified` is false from a break on. */
import type { Badges } from '../evidence/report.ts';

export type TerminalEvent = { wall: number; verified: boolean } & (
  | { type: 'output'; text: string }
  | { type: 'resize'; cols: number; rows: number }
);

export interface TerminalSession {
  name: string;
  guest?: string;
  /** In time order. */
  events: TerminalEvent[];
}

export interface FrameSummary {
  src: string;
  dst: string;
  protocol: string;
  summary: string;
}

export interface Packet extends FrameSummary {
  wall: number;
  segment: string;
  length: number;
  verified: boolean;
}

export interface Recording {
  start: number;
  end: number;
  badges: Badges;
  terminals: TerminalSession[];
  /** In time order. */
  packets: Packet[];
  /** Guest names by IP and MAC address. */
  names: Record<string, string>;
  /** What could not be shown, and why. */
  notices: string[];
}

/** The protocol of the frames that the recorder sends to prove that a capture is alive. */
export const CANARY = 'Canary';

/** How many of these, which are in time order, have happened by then. */
export function countUntil(items: { wall: number }[], wall: number): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((items[middle]?.wall ?? 0) <= wall) low = middle + 1;
    else high = middle;
  }
  return low;
}
