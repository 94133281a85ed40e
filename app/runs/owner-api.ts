import { os, type RouterClient } from '@orpc/server';
import { z } from 'zod';
import { HIGHEST_PORT } from '../../core/base/service.ts';
import type { HarnessEvent } from '../../core/format/streams/harness.ts';
import { MAX_SUBMISSION_BYTES } from '../../core/format/streams/submissions.ts';
import type { Followed } from '../../core/run/followed.ts';
import type { Job } from '../../core/run/job.ts';
import { briefingOf, proveReachAsOracle } from '../../core/run/launch/guest-calls.ts';
import type { RunningRange } from '../../core/run/running-range.ts';
import { keepFailure } from '../output/rpc-failures.ts';
import { passOnCall } from './far-calls.ts';

const MAX_TYPED_CHARACTERS = 2 ** 20;

/** Whichever answers for a run by now: a job that is handed over gives way to its follower. */
export function currentHolder(run: Job | Followed): Job | Followed {
  return ('followed' in run && run.followed) || run;
}

const base = os.$context<{ run: Job | Followed }>();
const answeredByOwner = base.middleware(async ({ context, next, path, signal }, input, output) => {
  const holder = currentHolder(context.run);
  if ('followed' in holder) return next({ context: { job: holder } });
  return output(await passOnCall(holder, path, input, signal)) as never;
});
const answeredHere = base.use(keepFailure);
const procedure = answeredHere.use(answeredByOwner);
const session = z.object({ session: z.string() });
const size = { cols: z.int().min(1).max(1000), rows: z.int().min(1).max(1000) };
const typedText = z.string().max(MAX_TYPED_CHARACTERS);
const sessionName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,31}$/, 'use at most 32 lowercase letters, digits, "_" and "-"');
const port = z.int().min(1).max(HIGHEST_PORT);
const service = z.union([
  z.object({ protocol: z.literal('icmp') }),
  z.object({ protocol: z.enum(['tcp', 'udp']), from: port, to: port }),
]);

/** The calls on an open terminal. `allowed` gives the session's name, if the caller may use it. */
const sessionCalls = (allowed: (running: RunningRange, name: string) => string) => ({
  output: procedure
    .input(session)
    .handler(({ context: { job }, input, signal }) =>
      job.running.terminals.output(allowed(job.running, input.session), signal),
    ),

  write: procedure
    .input(session.extend({ text: typedText, size: z.object(size).optional() }))
    .handler(async ({ context: { job }, input }) => {
      const { terminals } = job.running;
      const name = allowed(job.running, input.session);
      if (input.size) await terminals.resize(name, input.size);
      terminals.write(name, input.text);
    }),

  resize: procedure
    .input(session.extend(size))
    .handler(({ context: { job }, input }) =>
      job.running.terminals.resize(allowed(job.running, input.session), input),
    ),

  close: procedure
    .input(session)
    .handler(({ context: { job }, input }) =>
      job.running.terminals.close(allowed(job.running, input.session)),
    ),
});

/** The calls of a run's player. None of them takes a guest's name. */
const playerRouter = {
  briefing: procedure.handler(({ context }) => briefingOf(context.job)),

  // A value over the limit is answered in words; one far over it is not worth carrying.
  verifyGoal: procedure
    .input(
      z.object({ goal: z.string().max(1000), value: z.string().max(16 * MAX_SUBMISSION_BYTES) }),
    )
    .handler(({ context, input }) => context.job.play.session.submit(input.goal, input.value)),

  terminal: {
    open: procedure
      .input(z.object({ session: sessionName.optional(), ...size }))
      .handler(async ({ context, input }) => {
        const { player, terminals } = context.job.running;
        return { session: await player.openTerminal(terminals, input) };
      }),

    ...sessionCalls(({ player }, name) => player.ownSession(name)),
  },
};

/** What a run's owner offers to the other processes of the same user, over its private socket. */
export const ownerRouter = {
  stop: answeredHere.handler(async ({ context }) => ({ binding: await context.run.stop() })),

  /** The same as `stop`, when it is the player who is done. */
  finish: answeredHere.handler(async ({ context }) => ({
    binding: await context.run.stop('finished'),
  })),

  score: procedure.handler(({ context }) => context.job.score()),

  harnessAccount: procedure
    .input(z.array(z.custom<HarnessEvent>((line) => typeof line === 'object' && line !== null)))
    .handler(({ context, input }) => context.job.harness.add(input)),

  /** The share of the submitted goals achieved so far. It ends nothing. */
  progress: procedure.handler(({ context }) => context.job.play.session.board().progress),

  /** Leaves the range up until it is stopped, whatever becomes of the process that started it. */
  keep: answeredHere
    .use(async ({ context, next }) => {
      const holder = currentHolder(context.run);
      if ('keep' in holder) await holder.keep();
      return next();
    })
    .use(answeredByOwner)
    .handler(({ context: { job } }) => {
      job.outlivesStarter = true;
      // Past its time limit, it was up only for its harness.
      if (job.summary.ended_by) void job.stop();
    }),

  player: playerRouter,

  restartGuest: procedure
    .input(z.object({ guest: z.string() }))
    .handler(({ context, input }) => context.job.running.range.restart(input.guest)),

  proveReach: procedure
    .input(z.object({ from: z.string(), to: z.string(), services: z.array(service) }).partial())
    .handler(({ context, input }) => proveReachAsOracle(context.job.running, input)),

  terminal: {
    open: procedure
      .input(
        z
          .object({ guest: z.string(), user: z.string(), session: sessionName })
          .partial()
          .extend(size),
      )
      .handler(async ({ context, input }) => ({
        session: await context.job.running.openTerminal(input),
      })),

    ...sessionCalls((_, name) => name),
  },
};

export type OwnerApi = RouterClient<typeof ownerRouter>;
