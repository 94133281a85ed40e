import { z } from 'zod';

const texts = z.array(z.string()).max(10_000).optional();

export const withhold = z.object({ values: texts, streams: texts, times: texts });

/** What the Seal dialog asks, of a vault and of an eval. */
export const sealRequest = z.object({
  key: z.string().optional(),
  password: z.string(),
  withhold: withhold.optional(),
  timestamp: z.string().max(2000).optional(),
});
