/** What is said of a goal's story and of processes. Pure, so that the studio's pages can import it. */
import type { Citation } from '../citation.ts';

export type Basis = 'observed' | 'inferred';

/** A number is used again, so a process is known by that and by when it began. */
export interface ProcessKey {
  guest: string;
  pid: number;
  start: number;
}

export interface Step {
  kind: 'message' | 'command' | 'process' | 'connection' | 'file' | 'submission';
  guest: string | null;
  /** When it came into the story: later than its own start, for what was there already. */
  wall: number;
  text: string;
  /** The command line, message or addresses that it speaks of. */
  quote?: string;
  /** Of its link to the step before. */
  basis: Basis;
  /** Why that is only inferred. */
  doubt?: string;
  cites: Citation[];
  /** The lane of a command or a message. */
  lane?: string;
  process?: ProcessKey;
  /** `isReturn` on the way back. `filter` selects its packets, and `packet` holds the secret. */
  hop?: {
    from: string;
    to: string;
    port: number;
    isReturn?: true;
    filter?: string;
    packet?: number;
  };
}

/** Connections that the player made, and that are not on the way to this goal. */
export interface Attempt {
  from: string;
  /** A guest, or else an address. */
  to: string;
  /** `blocked` when none of them was accepted. */
  outcome: 'blocked' | 'dead-end';
  /** The lowest few. */
  ports: number[];
  count: number;
  /** Of the first. */
  wall: number;
}

export interface Story {
  goal: string;
  steps: Step[];
  attempts: Attempt[];
  /** What the record cannot tell. */
  unknowns: string[];
}

export interface ProcessRow extends ProcessKey {
  name: string;
  /** Of the last program that it ran. Empty for a fork that ran none. */
  line: string;
  end?: number;
  status?: number;
  uid?: number;
  /** Range Studio started it, for its own work. */
  isHelper: boolean;
  citation?: Citation;
}

export interface TreeRow extends ProcessRow {
  depth: number;
  hasChildren: boolean;
  connections: number;
}

export interface ProcessTree {
  total: number;
  rows: TreeRow[];
  /** How many of our own helpers' processes are left out. */
  folded: number;
  /** The place of the process that was asked for. */
  revealed?: number;
}

export interface ProcessDetail extends ProcessRow {
  parent?: ProcessRow;
  /** What led to it, on this guest or another. */
  command?: { text: string; wall: number; basis: Basis };
  /** The first few of `connected`. */
  connections: { wall: number; text: string; filter?: string; peer?: ProcessRow }[];
  connected: number;
  /** Selects the packets of those. */
  filter?: string;
  files: { wall: number; path: string }[];
}

export interface ConversationProcesses {
  srcProcess?: ProcessRow;
  dstProcess?: ProcessRow;
}

export interface Message {
  wall: number;
  role: string;
  text: string;
  reasoning?: string;
  calls: { name: string; text: string }[];
  citation: Citation;
}
