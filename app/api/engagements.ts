import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { decideApproval } from '../../core/engagement/approvals.ts';
import { loadEngagement } from '../../core/engagement/load.ts';
import {
  defineEngagement,
  listEngagements,
  requireEngagement,
} from '../../core/engagement/store.ts';
import { entryRows } from '../../core/journal/describe.ts';
import { type EngagementSummary, summarise } from '../engagements/summary.ts';
import { procedure, stream } from './procedure.ts';

const WATCH_INTERVAL_MS = 700;
const MAX_ROWS = 1000;

const id = z.string();

async function* watchEngagements(signal?: AbortSignal): AsyncGenerator<EngagementSummary[]> {
  let sent: string | undefined;
  while (!signal?.aborted) {
    const summaries = await Promise.all((await listEngagements()).map(summarise));
    const text = JSON.stringify(summaries);
    if (text !== sent) yield summaries;
    sent = text;
    await delay(WATCH_INTERVAL_MS, undefined, { ref: false });
  }
}

export const engagements = {
  /** Every engagement, again whenever one changes. */
  watch: procedure.handler(({ signal }) => stream(watchEngagements(signal))),

  /** Runs nothing: recipes run only at provisioning. */
  define: procedure
    .input(z.object({ manifest: z.string() }))
    .handler(
      async ({ input }) => (await defineEngagement(await loadEngagement(input.manifest))).id,
    ),

  /** The latest entries. */
  journal: procedure.input(z.object({ id })).handler(async ({ input }) => {
    const entries = await (await requireEngagement(input.id)).journal.entries();
    return entryRows(entries, Math.max(0, entries.length - MAX_ROWS));
  }),

  decide: procedure
    .input(
      z.object({
        id,
        request: z.string(),
        state: z.enum(['granted', 'denied']),
        by: z.string().max(200).optional(),
      }),
    )
    .handler(async ({ input: { id, request, ...decision } }) =>
      decideApproval((await requireEngagement(id)).journal, request, {
        ...decision,
        via: 'studio',
      }),
    ),
};
