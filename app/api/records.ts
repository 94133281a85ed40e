import { z } from 'zod';
import { reviewRecord } from '../../core/analysis/review/review.ts';
import { expectSeals } from './anchors.ts';
import { procedure } from './procedure.ts';

const request = z.object({
  location: z.string().min(1),
  expectSeals,
  digestsConfirmed: z.boolean().optional(),
  leaseId: z.string().optional(),
});

export const records = {
  /** Progress, then the verdict. Aborting stops the work. */
  review: procedure
    .input(request)
    .handler(({ input, signal }) =>
      reviewRecord({ ...input, doubtsSeals: !input.digestsConfirmed }, signal),
    ),
};
