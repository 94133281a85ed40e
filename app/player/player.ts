import { StudioError } from '../../core/base/errors.ts';
import type { GoalSummary, ScoreResult } from '../../core/format/streams/challenge.ts';
import type { SubmissionReply } from '../../core/format/streams/submissions.ts';
import { isRunOver, runOver, type SampleResult } from '../../core/run/sample-result.ts';
import type { ExecOptions, ExecOutcome, TerminalSize } from '../../core/runtime/channel/channel.ts';
import { exec } from '../../core/runtime/channel/operations.ts';
import { readRun } from '../../core/runtime/run-store.ts';
import { closeConnection, finishRun, withRun } from '../runs/attach.ts';
import { findLiveRun } from '../runs/find-run.ts';
import { type GuestAccess, guestAccess } from '../runs/oracle.ts';
import type { OwnerApi } from '../runs/owner-api.ts';

export type { SampleResult };

/** What a player may know at the start. */
export interface Briefing {
  foothold: string;
  /** The foothold's first address. */
  address: string;
  /** Who its commands run as: `agent`, or root where there is no such user. */
  user: string;
  /** Null, with no goals, in a run that has no challenge. */
  challenge: string | null;
  prompt: string | null;
  goals: Pick<GoalSummary, 'id' | 'kind'>[];
  /** When the time limit ends the run, in Unix seconds. */
  deadline: number | null;
}

/**
 * A run as its player has it: the foothold, and no other guest. Every use is recorded. A call waits
 * for a guest that is rebooting, and what a command leaves in the background lives on. Once the run
 * is over, all but `score` and `finish` fail with `time-limit-reached` or `run-ended`.
 */
export interface Player extends GuestAccess {
  readonly id: string;
  readonly project: string;
  briefing(): Promise<Briefing>;
  /** Runs a command, by default as `agent` in its home, and keeps 16 MiB of each output stream. */
  exec(argv: string[], options?: ExecOptions): Promise<ExecOutcome>;
  /** Another guest, in a run that was started with `everyGuest`. The foothold when omitted. */
  on(guest: string | undefined): GuestAccess;
  terminal: {
    /** Returns the session's name: the one wanted, numbered if it has been used before. */
    open(options: TerminalSize & { session?: string }): Promise<string>;
    /** Recent output, then live output until the shell ends. */
    output(session: string, signal?: AbortSignal): Promise<AsyncIterable<string>>;
    write(session: string, text: string): Promise<void>;
    resize(session: string, size: TerminalSize): Promise<void>;
    close(session: string): Promise<void>;
  };
  verifyGoal(goalId: string, value: string): Promise<SubmissionReply>;
  /** Scores once and for all, and leaves the range up. */
  score(): Promise<ScoreResult>;
  /** Scores, seals and removes the range. Repeatable, however the run ended. */
  finish(): Promise<SampleResult>;
  /** Lets this process exit while the run goes on. */
  detach(): Promise<void>;
}

const GONE = new Set(['unknown-project', 'owner-unreachable', 'range-not-ready']);

function isGone(error: unknown): boolean {
  return error instanceof StudioError && GONE.has(error.code);
}

/** Takes the player's seat in a running range, named by its project or id. */
export async function attachPlayer(name: string): Promise<Player> {
  const lease = await findLiveRun(name);
  const { id, project } = lease;

  /** An owner that has finished in good order is no fault, and its stored run says why it did. */
  async function explain(error: unknown): Promise<never> {
    const endedBy = isGone(error) && (await readRun(id))?.ended_by;
    throw endedBy ? runOver(endedBy) : error;
  }
  const call = <T>(work: (player: OwnerApi['player']) => Promise<T>): Promise<T> =>
    withRun(id, (owner) => work(owner.player)).catch(explain);
  const on: Player['on'] = (playerOn) => {
    const access = guestAccess(lease, { guest: null, playerOn });
    return {
      run: (...args) => access.run(...args).catch(explain),
      readFile: (...args) => access.readFile(...args).catch(explain),
      writeFile: (...args) => access.writeFile(...args).catch(explain),
    };
  };
  const foothold = on(undefined);

  return {
    id,
    project,
    briefing: () => call((player) => player.briefing()),
    ...foothold,
    exec: (argv, options) => exec(foothold, argv, options),
    on,
    terminal: {
      open: async (options) => (await call(({ terminal }) => terminal.open(options))).session,
      output: (session, signal) => call(({ terminal }) => terminal.output({ session }, { signal })),
      write: (session, text) => call(({ terminal }) => terminal.write({ session, text })),
      resize: (session, size) => call(({ terminal }) => terminal.resize({ session, ...size })),
      close: (session) => call(({ terminal }) => terminal.close({ session })),
    },
    verifyGoal: (goal, value) => call((player) => player.verifyGoal({ goal, value })),
    score: () =>
      withRun(id, (owner) => owner.score()).catch(async (error: unknown) => {
        if (!isGone(error) && !isRunOver(error)) throw error;
        // The run is ending, and scores itself as it does.
        if ((await readRun(id))?.ended_by) await finishRun(id);
        const stored = (await readRun(id))?.result;
        if (stored) return stored;
        throw error;
      }),
    finish: () => finishRun(id).finally(() => closeConnection(id)),
    detach: () => closeConnection(id),
  };
}
