import { z } from 'zod';
import { MAX_SUBMISSION_BYTES } from '../../core/format/streams/submissions.ts';
import { briefingOf } from '../../core/run/launch/guest-calls.ts';
import { stream } from '../output/rpc-failures.ts';
import { procedure, session, sessionName, size, typedText } from './owner-inputs.ts';

/** The calls of a run's player. None of them takes a guest's name. */
export const playerRouter = {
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

    output: procedure.input(session).handler(({ context, input, signal }) => {
      const { player, terminals } = context.job.running;
      return stream(terminals.output(player.ownSession(input.session), signal));
    }),

    write: procedure.input(session.extend({ text: typedText })).handler(({ context, input }) => {
      const { player, terminals } = context.job.running;
      terminals.write(player.ownSession(input.session), input.text);
    }),

    resize: procedure.input(session.extend(size)).handler(({ context, input }) => {
      const { player, terminals } = context.job.running;
      return terminals.resize(player.ownSession(input.session), input);
    }),

    close: procedure.input(session).handler(({ context, input }) => {
      const { player, terminals } = context.job.running;
      return terminals.close(player.ownSession(input.session));
    }),
  },
};
