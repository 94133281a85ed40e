import { StudioError } from '../../base/errors.ts';
import type { ScoreResult } from '../../format/streams/challenge.ts';
import type { SubmissionReply } from '../../format/streams/submissions.ts';
import type { Briefing, GuestAccess, OwnerCalls, Watchers } from '../../runtime/attached-run.ts';
import type { ExecOptions, ExecOutcome, TerminalSize } from '../../runtime/channel/channel.ts';
import { exec } from '../../runtime/channel/operations.ts';
import { requireRun } from '../../runtime/find-run.ts';
import { readRun } from '../../runtime/run-store.ts';
import type { RunLauncher, RunRequest } from '../launch/launcher.ts';
import { isRunOver, runOver, type SampleResult, sampleResult } from '../sample-result.ts';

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

export type PlayRequest = Omit<RunRequest, 'mode'>;

const GONE = new Set(['unknown-project', 'owner-unreachable', 'range-not-ready']);

function isGone(error: unknown): boolean {
  return error instanceof StudioError && GONE.has(error.code);
}

/** Takes the player's seat in a running range, named by its project or id. */
export async function seatPlayer(launcher: RunLauncher, name: string): Promise<Player> {
  const run = await launcher.attach(name);
  const { id, project, detach } = run;

  /** An owner that has finished in good order is no fault, and its stored run says why it did. */
  async function explain(error: unknown): Promise<never> {
    const endedBy = isGone(error) && (await readRun(id))?.ended_by;
    throw endedBy ? runOver(endedBy) : error;
  }
  const call = <T>(work: (player: OwnerCalls['player']) => Promise<T>): Promise<T> =>
    run.call((owner) => work(owner.player)).catch(explain);
  const on: Player['on'] = (playerOn) => {
    const access = run.asPlayer(playerOn);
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
      run
        .call((owner) => owner.score())
        .catch(async (error: unknown) => {
          if (!isGone(error) && !isRunOver(error)) throw error;
          // The run is ending, and scores itself as it does.
          if ((await readRun(id))?.ended_by) await finishRun(launcher, id);
          const { result, status, failure } = (await readRun(id)) ?? {};
          if (result) return result;
          throw status === 'reaped' && failure ? StudioError.from(failure) : error;
        }),
    finish: () => finishRun(launcher, id).finally(detach),
    detach,
  };
}

/** Starts a run, and takes the player's seat once it is up. */
export async function startPlayer(
  launcher: RunLauncher,
  request: PlayRequest,
  watchers: Watchers = {},
): Promise<Player> {
  const { buildIfNeeded = true, asAnotherCopy = true } = request;
  const { run } = await launcher.start(
    { ...request, buildIfNeeded, asAnotherCopy, mode: 'run' },
    watchers,
  );
  if (run.status !== 'running') watchers.signal?.throwIfAborted();
  return seatPlayer(launcher, run.id);
}

/** Scores and ends a run, or gives the result of one that has ended. */
export async function finishRun(launcher: RunLauncher, id: string): Promise<SampleResult> {
  const binding = await launcher.stop(id, 'finish');
  return sampleResult(await requireRun(id), binding);
}
