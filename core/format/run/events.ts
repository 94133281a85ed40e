import type { Failure } from '../../base/errors.ts';
import type { GuestKind, Plan } from '../../model/plan/types.ts';
import type { Binding } from '../record/binding.ts';
import type { Scoreboard, ScoreResult } from '../streams/challenge.ts';

export type RunStatus =
  | 'preparing'
  | 'building'
  | 'queued'
  | 'booting'
  | 'running'
  /** A build's range, held up for inspection. */
  | 'kept'
  | 'stopping'
  | 'finished'
  | 'cancelled'
  | 'failed'
  /** Its owner died, and a sweep removed what was left. */
  | 'reaped';

export function hasEnded(status: RunStatus): boolean {
  return ['finished', 'cancelled', 'failed', 'reaped'].includes(status);
}

/** What ended a run that came up: its player, a Stop, or the clock. */
export type EndedBy = 'finished' | 'stopped' | 'time-limit';

export type GuestState = 'created' | 'booting' | 'ready' | 'exited' | 'removed';

/** One declaration, compared with the live guest during a build. */
export interface Verification {
  guest: string;
  kind: 'service' | 'vulnerability' | 'activity';
  name: string;
  ok: boolean;
  declared: string;
  observed: string;
}

/** A `start` is closed by the `ok` or `fail` with the same stage, `guest`, `recipe` and `image`. */
export interface StageFields {
  guest?: string;
  recipe?: string;
  image?: string;
  error?: string;
  /** On a `fail`: it was stopped, as when another stage failed, and nothing was wrong with it. */
  interrupted?: boolean;
  [key: string]: unknown;
}

export interface Stage {
  stage: string;
  status: 'start' | 'ok' | 'fail';
  fields: StageFields;
}

export type RunEventBody =
  | { type: 'status'; status: RunStatus }
  | { type: 'plan'; plan: Plan }
  | ({ type: 'stage' } & Stage)
  /** `name` is the image's for `image`, and the guest's otherwise. Text may hold escapes. */
  | {
      type: 'log';
      source: 'image' | 'recipe' | 'console' | 'player';
      name: string;
      text: string /** For `player`: the text is a command, not its output. */;
      isCommand?: boolean;
    }
  | { type: 'notice'; code: string; message: string }
  | { type: 'guest'; guest: string; kind: GuestKind; state: GuestState }
  /** What one segment carried since its previous event; a quiet second sends none. */
  | { type: 'traffic'; segment: string; packets: number; bytes: number }
  | { type: 'terminal'; session: string; guest: string; open: boolean }
  | { type: 'verification'; result: Verification }
  /** Running totals of the record being written. */
  | { type: 'evidence'; location: string; bytes: number; records: number; gaps: number }
  /** The prompt and the goals: once planted, at each change, and last with its `result`. */
  | { type: 'scoreboard'; board: Scoreboard }
  /** When the time limit will end the run, in Unix seconds. */
  | { type: 'deadline'; deadline: number }
  | { type: 'score'; result: ScoreResult }
  | { type: 'sealed'; binding: Binding }
  | { type: 'failure'; failure: Failure };

/** Everything that a build or run reports, in order. `wall` is in Unix seconds. */
export type RunEvent = RunEventBody & { wall: number };

/** A build or run, live or past. */
export interface RunSummary {
  id: string;
  project: string;
  range: string;
  /** The definition file or bundle that it came from. */
  path: string;
  mode: 'build' | 'run';
  status: RunStatus;
  owner_pid: number;
  started: number;
  ended: number | null;
  /** The record's location, once there is one. */
  evidence: string | null;
  failure: Failure | null;
  /** The id of the challenge that it plays. */
  challenge?: string;
  /** The time limit that it was started with, in seconds. */
  time_limit_s?: number;
  /** When its time limit ends it. */
  deadline?: number;
  ended_by?: EndedBy;
  result?: ScoreResult;
}

/** One flow, as the plan predicts it and as the running range treated it. */
export interface ProvenFlow {
  from: string;
  to: string;
  service: string;
  predicted: boolean;
  observed: boolean;
}
