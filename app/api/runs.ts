import { z } from 'zod';
import { refuseClone, restartGuest } from '../../core/engagement/clones/as-run.ts';
import { stopRunOrClone } from '../../core/engagement/clones/stop-as-run.ts';
import { MAX_TIME_LIMIT_SECONDS } from '../../core/run/job-options.ts';
import { startInStudio } from '../../core/run/launch/studio-start.ts';
import { listRuns, watchRuns } from '../../core/runtime/run-store.ts';
import { inProcessLauncher, withRun } from '../runs/attach.ts';
import { procedure } from './procedure.ts';

const launcher = inProcessLauncher;

const run = z.object({ id: z.string().regex(/^[A-Za-z0-9][\w.-]{0,199}$/) });
const session = run.extend({ session: z.string() });
const size = { cols: z.int().min(1).max(1000), rows: z.int().min(1).max(1000) };

export const runs = {
  /** Builds and runs, live and past, newest first, whichever process started them. */
  list: procedure.handler(() => listRuns()),

  /** The same list, now and whenever it changes. */
  watch: procedure.handler(({ signal }) => {
    // Runs on other machines went on while the studio was closed.
    launcher.resume().catch(() => {});
    return watchRuns(signal);
  }),

  /**
   * Returns the run's id at once; the rest arrives through `events`. Mode `run` builds first if it
   * must. Recipes run on this machine, so the first build of a folder fails with
   * `folder-not-trusted` until it is called with `trust`.
   */
  start: procedure
    .input(
      z.object({
        path: z.string(),
        mode: z.enum(['build', 'run']),
        trust: z.boolean().optional(),
        /** Hold the range up if its build fails. */
        keepFailed: z.boolean().optional(),
        reverify: z.boolean().optional(),
        /** For mode `run`: the id of a challenge to plant and score. */
        challenge: z.string().optional(),
        timeLimitSeconds: z.number().positive().max(MAX_TIME_LIMIT_SECONDS).optional(),
      }),
    )
    .handler(({ input }) => startInStudio(launcher, input)),

  /** Batches of events from the run's first, then live until it ends. */
  events: procedure.input(run).handler(({ input, signal }) => launcher.follow(input.id, signal)),

  /** Cancels a build or boot, or scores, seals and removes a running range. Returns once it has ended. */
  stop: procedure
    .input(run)
    .handler(async ({ input }) => ({ binding: await stopRunOrClone(launcher, input.id) })),

  /** The player's `verify_goal`. The scoreboard follows through `events`. */
  submit: procedure
    .input(run.extend({ goal: z.string(), value: z.string() }))
    .handler(({ input }) => withRun(input.id, (owner) => owner.player.verifyGoal(input))),

  restartGuest: procedure
    .input(run.extend({ guest: z.string() }))
    .handler(({ input }) => restartGuest(launcher, input.id, input.guest)),

  /** Tries flows in the running range: all of them, or those from one guest. */
  proveReach: procedure
    .input(run.extend({ from: z.string().optional() }))
    .handler(({ input }) => withRun(input.id, (owner) => owner.proveReach(input))),

  terminal: {
    /** Opens a recorded shell, by default on the foothold, and returns its session's name. */
    open: procedure
      .input(run.extend({ guest: z.string().optional(), ...size }))
      .handler(async ({ input }) => {
        await refuseClone(input.id);
        return withRun(input.id, (owner) => owner.terminal.open(input));
      }),

    /** Recent output, then live output until the shell ends. */
    output: procedure
      .input(session)
      .handler(({ input, signal }) =>
        withRun(input.id, (owner) => owner.terminal.output(input, { signal })),
      ),

    /** With `size`, the session first takes the size of the window that types. */
    write: procedure
      .input(session.extend({ text: z.string(), size: z.object(size).optional() }))
      .handler(({ input }) => withRun(input.id, (owner) => owner.terminal.write(input))),

    resize: procedure
      .input(session.extend(size))
      .handler(({ input }) => withRun(input.id, (owner) => owner.terminal.resize(input))),

    close: procedure
      .input(session)
      .handler(({ input }) => withRun(input.id, (owner) => owner.terminal.close(input))),
  },
};
