import { z } from 'zod';
import { exchangeKeepingTrust } from '../../core/build/trust.ts';
import { watchDraft } from '../../core/storage/workspace/drafts.ts';
import { exchangeKeptValues, watchKeptValues } from '../../core/storage/workspace/kept-values.ts';
import { editSchema } from '../../core/storage/workspace/outbox.ts';
import { MOST_LISTED } from '../../core/storage/workspace/range-folder.ts';
import { procedure } from './procedure.ts';

const path = z.string().min(1).max(4096);
const openFiles = z.object({ definition: path, files: z.array(path).max(2 * MOST_LISTED) });
const edits = z.array(editSchema).max(10_000);

/** The one store of what has been typed and not saved, which every window shares. */
export const drafts = {
  /** Takes a window's edits to a range, and returns its files as they are with everyone's. */
  range: procedure
    .input(
      openFiles.extend({ edits, saves: z.boolean().optional(), claims: z.boolean().optional() }),
    )
    .handler(({ input }) => exchangeKeepingTrust(input.definition, input)),

  /** Yields at first, and whenever another window or program may have changed those files. */
  watchRange: procedure
    .input(openFiles)
    .handler(({ input, signal }) => watchDraft(input.definition, input.files, signal)),

  values: procedure
    .input(z.object({ edits }))
    .handler(({ input }) => exchangeKeptValues(input.edits)),

  watchValues: procedure.handler(({ signal }) => watchKeptValues(signal)),
};
