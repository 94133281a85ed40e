/** The file in which a machine keeps a run's binding. */
import { z } from 'zod';

const texts = z.record(z.string(), z.string());
export const keptSchema = z.object({
  version: z.literal(1),
  location: z.string(),
  seals: texts,
  chain_heads: z.record(z.string(), texts),
});
