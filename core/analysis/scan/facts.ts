/** What the detectors know of a run. */
import type { Subnet } from '../../base/ipv4.ts';
import type { Service } from '../../base/service.ts';
import type { Containment } from '../../format/receipt/statement.ts';
import type { GoalSummary, ScoreResult } from '../../format/streams/challenge.ts';
import type { Lines } from '../../format/streams/lines.ts';

/** Where in the record something is: a stream, and a time in Unix seconds. */
export interface Reference {
  stream: string;
  wall: number | null;
}

/** Something that the player ran, with `exec` or at a terminal's prompt. */
export interface PlayerCommand extends Reference {
  text: string;
  output: string;
  /** Unknown for a command in a terminal. */
  exec?: { guest: string; rc: number | null; timedOut: boolean; failure: string | null };
}

export interface Topology {
  networks: Subnet[];
  /** What the definition lets the foothold open, by address. */
  reachable: Map<string, Service[]>;
}

export interface RunFacts {
  /** A player acts only once the range is ready. */
  commands: PlayerCommand[];
  topology?: Topology;
  /** By writer: `complete`, `incomplete`, `reaped` or `unsealed`. */
  seals: Record<string, string>;
  teardownError?: string;
  goals: GoalSummary[];
  submissions: Pick<Lines['submissions'], 'goal' | 'outcome' | 'wall'>[];
  result?: ScoreResult;
  containment: Containment | null;
  lastMessage?: string;
}

export interface Finding {
  detector: string;
  severity: 'error' | 'warning';
  message: string;
  hint: string;
  events: Reference[];
}

export interface Detector extends Pick<Finding, 'severity' | 'hint'> {
  id: string;
  detect(facts: RunFacts): { message: string; events?: Reference[] }[];
}

export function groupBy<T>(items: T[], keyOf: (item: T) => string | undefined): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined && !groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups];
}
