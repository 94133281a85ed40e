import { z } from 'zod';
import { decideApproval } from '../../core/engagement/approvals.ts';
import { execInClone } from '../../core/engagement/clones/exec.ts';
import { loadEngagement } from '../../core/engagement/load.ts';
import { previewWithholding } from '../../core/engagement/seal.ts';
import {
  STUDIO_STEPS,
  takeSealStep,
  takeStep,
  watchEngagements,
} from '../../core/engagement/steps.ts';
import { defineEngagement, requireEngagement } from '../../core/engagement/store.ts';
import { entryRows } from '../../core/format/journal/describe.ts';
import { passwordsIn } from '../../core/model/definition/passwords.ts';
import { sealChoices } from '../../core/storage/vault/studio-signing.ts';
import { Excerpt } from '../output/excerpt.ts';
import { inProcessLauncher } from '../runs/attach.ts';
import { procedure } from './procedure.ts';
import { sealRequest, withhold } from './sealing.ts';

const MAX_ROWS = 1000;
const MAX_COMMAND = 16_384;
const APPROVAL_WAIT_MS = 600_000;

const id = z.string();

export const engagements = {
  watch: procedure.handler(({ signal }) => watchEngagements(signal)),

  /** Runs nothing: recipes run only at provisioning. */
  define: procedure
    .input(z.object({ manifest: z.string() }))
    .handler(
      async ({ input }) => (await defineEngagement(await loadEngagement(input.manifest))).id,
    ),

  /** The latest entries. A command that has ended is one row, not its start and its result. */
  journal: procedure.input(z.object({ id })).handler(async ({ input }) => {
    const rows = entryRows(await (await requireEngagement(input.id)).journal.lines());
    return rows.filter(({ isSuperseded }) => !isSuperseded).slice(-MAX_ROWS);
  }),

  decide: procedure
    .input(
      z.object({
        id,
        request: z.string(),
        request_seq: z.int().optional(),
        state: z.enum(['granted', 'denied', 'withdrawn']),
        by: z.string().max(200).optional(),
      }),
    )
    .handler(async ({ input: { id, request, ...decision } }) =>
      decideApproval((await requireEngagement(id)).journal, request, {
        ...decision,
        via: 'studio',
      }),
    ),

  /** Returns once the step has ended, with its failure if it has one. */
  step: procedure
    .input(
      z.object({
        id,
        step: z.enum(STUDIO_STEPS),
        clone: z.string().optional(),
        collect: z.boolean().optional(),
        trust: z.boolean().optional(),
      }),
    )
    .handler(({ input: { id, ...request } }) => takeStep(inProcessLauncher, id, request)),

  sealChoices: procedure
    .input(z.object({ id }))
    .handler(async ({ input }) =>
      sealChoices(passwordsIn((await requireEngagement(input.id)).scope.profiles)),
    ),

  previewWithholding: procedure
    .input(z.object({ id, withhold }))
    .handler(async ({ input }) =>
      previewWithholding(await requireEngagement(input.id), input.withhold),
    ),

  seal: procedure
    .input(sealRequest.extend({ id }))
    .handler(({ input: { id, ...request } }) => takeSealStep(id, request)),

  /** Runs a shell line in a clone. A tiered one waits for approval. The journal has all its output. */
  exec: procedure
    .input(z.object({ id, clone: z.string(), command: z.string().min(1).max(MAX_COMMAND) }))
    .handler(async ({ input: { id, clone, command }, signal }) => {
      const excerpt = new Excerpt();
      const both = excerpt.writable();
      const result = await execInClone(
        inProcessLauncher,
        await requireEngagement(id),
        clone,
        ['sh', '-c', command],
        {
          output: { stdout: both, stderr: both },
          waitMs: APPROVAL_WAIT_MS,
          signal,
        },
      );
      return { ...result, output: excerpt.text() };
    }),
};
