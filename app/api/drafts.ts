import { z } from 'zod';
import { exchangeKeptValues, watchKeptValues } from '../../core/workspace/kept-values.ts';
import { editSchema } from '../../core/workspace/outbox.ts';
import { procedure, stream } from './procedure.ts';

const edits = z.array(editSchema).max(10_000);

/** The one store of what has been typed and not saved, which every window shares. */
export const drafts = {
  values: procedure
    .input(z.object({ edits }))
    .handler(({ input }) => exchangeKeptValues(input.edits)),

  watchValues: procedure.handler(({ signal }) => stream(watchKeptValues(signal))),
};
