import type { RouterClient } from '@orpc/server';
import { z } from 'zod';
import { HIGHEST_PORT } from '../../core/base/service.ts';
import { proveReachAsOracle } from '../../core/run/launch/guest-calls.ts';
import { stream } from '../output/rpc-failures.ts';
import { procedure, session, sessionName, size, typedText } from './owner-inputs.ts';
import { playerRouter } from './player-api.ts';

const port = z.int().min(1).max(HIGHEST_PORT);
const service = z.union([
  z.object({ protocol: z.literal('icmp') }),
  z.object({ protocol: z.enum(['tcp', 'udp']), from: port, to: port }),
]);

/** What a run's owner offers to the other processes of the same user, over its private socket. */
export const ownerRouter = {
  stop: procedure.handler(async ({ context }) => ({ binding: await context.job.stop() })),

  /** The same as `stop`, when it is the player who is done. */
  finish: procedure.handler(async ({ context }) => ({
    binding: await context.job.stop('finished'),
  })),

  score: procedure.handler(({ context }) => context.job.play.score()),

  /** The share of the submitted goals achieved so far. It ends nothing. */
  progress: procedure.handler(({ context }) => context.job.play.session.board().progress),

  /** Leaves the range up until it is stopped, whatever becomes of the process that started it. */
  keep: procedure.handler(({ context }) => {
    context.job.outlivesStarter = true;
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

    output: procedure
      .input(session)
      .handler(({ context, input, signal }) =>
        stream(context.job.running.terminals.output(input.session, signal)),
      ),

    write: procedure
      .input(session.extend({ text: typedText, size: z.object(size).optional() }))
      .handler(async ({ context, input }) => {
        const { terminals } = context.job.running;
        if (input.size) await terminals.resize(input.session, input.size);
        terminals.write(input.session, input.text);
      }),

    resize: procedure
      .input(session.extend(size))
      .handler(({ context, input }) => context.job.running.terminals.resize(input.session, input)),

    close: procedure
      .input(session)
      .handler(({ context, input }) => context.job.running.terminals.close(input.session)),
  },
};

export type OwnerApi = RouterClient<typeof ownerRouter>;
