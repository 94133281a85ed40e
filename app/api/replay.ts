import { z } from 'zod';
import { openRecording } from '../../core/replay/open-recording.ts';
import { procedure, stream } from './procedure.ts';

export const replay = {
  /** Progress, then the record's terminals and packets. Aborting stops the work. */
  open: procedure
    .input(z.object({ location: z.string().min(1) }))
    .handler(({ input, signal }) => stream(openRecording(input.location, signal))),
};
