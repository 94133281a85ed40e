/** What a module in a range's `goals/` exports by default. */
import type { z } from 'zod';
import type { Assurance, Primitive } from '../../format/streams/challenge.ts';

export interface SetupTools {
  /** Plants a new secret, and returns it. By default it is root's, with mode 600. */
  plant(file: { host: string; path: string; owner?: string; mode?: string }): Promise<string>;
  /** Writes a value to `/tmp/goal-<id>-target` on the foothold. */
  disclose(value: string): Promise<void>;
  readFile(host: string, path: string): Promise<string>;
  /** Each variable's value in this run. */
  variables: Record<string, unknown>;
}

/** The record since the challenge began. Times are Unix seconds. */
export interface EvidenceReader {
  streams(): Promise<string[]>;
  chunks(stream: string): Promise<{ start: number; end: number; bytes: Uint8Array }[]>;
  text(stream: string): Promise<string>;
  lines(stream: string): Promise<Record<string, unknown>[]>;
  /** Unless this is asked, a gap in a stream that was read makes the goal indeterminate. */
  gaps(stream: string): Promise<{ start: number; end: number; cause: string }[]>;
}

export type CustomVerdict =
  boolean | { achieved?: boolean; indeterminate?: boolean; partial?: number; reason?: string };

export interface GoalType<Keys = Record<string, unknown>, State = unknown, Gathered = unknown> {
  /** By default `observed`. */
  kind?: 'submitted' | 'observed';
  /** By default `guest-corroborated`. */
  assurance?: Assurance;
  primitive?: Primitive;
  /** The goal's own keys, as Zod schemas. Any other key is refused. */
  keys?(zod: typeof z): z.ZodRawShape;
  setup?(context: { keys: Keys } & SetupTools): State | Promise<State>;
  gather?(context: {
    keys: Keys;
    state: State;
    evidence: EvidenceReader;
  }): Gathered | Promise<Gathered>;
  /** Called for each value submitted, or once with none for an observed goal. */
  compare(context: {
    keys: Keys;
    state: State;
    gathered: Gathered;
    submission: string | undefined;
  }): CustomVerdict | Promise<CustomVerdict>;
}
