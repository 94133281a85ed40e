import type { Failure } from '../../base/errors.ts';
import type { GuestKind, Plan } from '../../model/plan/types.ts';
import type { Verification } from '../build/manifest.ts';
import type { Binding } from '../record/binding.ts';
import type { Scoreboard, ScoreResult } from '../streams/challenge.ts';
import type { Stage } from '../streams/stages.ts';
import type { RunStatus } from './state.ts';

export type GuestState = 'created' | 'booting' | 'ready' | 'exited' | 'removed';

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
  /** The run goes on elsewhere, and this keeps it from being followed. Null once that is over. */
  | { type: 'interruption'; failure: Failure | null }
  | { type: 'sealed'; binding: Binding }
  | { type: 'failure'; failure: Failure };

/** Everything that a build or run reports, in order. `wall` is in Unix seconds. */
export type RunEvent = RunEventBody & { wall: number };

/** One flow, as the plan predicts it and as the running range treated it. */
export interface ProvenFlow {
  from: string;
  to: string;
  service: string;
  predicted: boolean;
  observed: boolean;
}
