import { os, type RouterClient } from '@orpc/server';
import { z } from 'zod';
import { StudioError } from '../../core/errors.ts';
import type { Job } from '../../core/job/job.ts';
import { HIGHEST_PORT } from '../../core/plan/service.ts';
import { proveReach } from '../../core/runtime/prove-reach.ts';
import { keepFailure, stream } from '../api/procedure.ts';

const MAX_TYPED_CHARACTERS = 2 ** 20;

const procedure = os.$context<{ job: Job }>().use(keepFailure);
const session = z.object({ session: z.string() });
const size = { cols: z.int().min(1).max(1000), rows: z.int().min(1).max(1000) };
const port = z.int().min(1).max(HIGHEST_PORT);
const service = z.union([
  z.object({ protocol: z.literal('icmp') }),
  z.object({ protocol: z.enum(['tcp', 'udp']), from: port, to: port }),
]);
const sessionName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,31}$/, 'use at most 32 lowercase letters, digits, "_" and "-"');

/** What a run's owner offers to the other processes of the same user, over its private socket. */
export const ownerRouter = {
  stop: procedure.handler(async ({ context }) => ({ binding: await context.job.stop() })),

  restartGuest: procedure
    .input(z.object({ guest: z.string() }))
    .handler(({ context, input }) => context.job.held.range.restart(input.guest)),

  proveReach: procedure
    .input(z.object({ from: z.string(), to: z.string(), services: z.array(service) }).partial())
    .handler(({ context, input }) => {
      if (input.services?.some((each) => each.protocol !== 'icmp' && each.from !== each.to)) {
        throw new StudioError(
          'invalid-service',
          'A live proof tries single ports.',
          'Name one, such as tcp/22.',
        );
      }
      const { range, recorder } = context.job.held;
      // Its packets will be in the capture, and must not pass for the guests' own doing.
      recorder.note('oracle', { event: 'reach', from: input.from ?? null, to: input.to ?? null });
      return proveReach(range, input);
    }),

  terminal: {
    open: procedure
      .input(
        z
          .object({ guest: z.string(), user: z.string(), session: sessionName })
          .partial()
          .extend(size),
      )
      .handler(async ({ context, input }) => ({
        session: await context.job.held.openTerminal(input),
      })),

    output: procedure
      .input(session)
      .handler(({ context, input, signal }) =>
        stream(context.job.held.terminals.output(input.session, signal)),
      ),

    write: procedure
      .input(session.extend({ text: z.string().max(MAX_TYPED_CHARACTERS) }))
      .handler(({ context, input }) => context.job.held.terminals.write(input.session, input.text)),

    resize: procedure
      .input(session.extend(size))
      .handler(({ context, input }) => context.job.held.terminals.resize(input.session, input)),

    close: procedure
      .input(session)
      .handler(({ context, input }) => context.job.held.terminals.close(input.session)),
  },
};

export type OwnerApi = RouterClient<typeof ownerRouter>;
