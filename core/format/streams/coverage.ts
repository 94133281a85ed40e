/** The `coverage` stream: what a run promised to observe, and the canaries that it sent. */
import { z } from 'zod';

export const CANARY_PREFIX = 'range-studio canary ';
/** A canary frame's payload: its nonce, then its segment. */
export const CANARY_TEXT = /^range-studio canary (\w+) (.+)$/;
/** The first of IEEE's two EtherTypes for local experiments. */
export const CANARY_ETHERTYPE = 0x88b5;
/** Two readings of the clocks that disagree by more than this show a jump. */
export const WALL_JUMP_SECONDS = 0.5;

/** Guests run from `release` to `removed`, and answer on their channel from `ready` to `stopping`. */
const markSchema = z.enum(['release', 'ready', 'stopping', 'removed']);

const sourceSchema = z.object({
  stream: z.string(),
  proof: z.enum(['canaries', 'polls', 'clocks']),
  /** The stream whose proofs vouch for this one too. */
  proven_with: z.string().optional(),
  /** Version 1 promised proofs at most this far apart. Since then, only order and counts matter. */
  period_s: z.number().positive().optional(),
  from: markSchema,
  until: markSchema,
  /** For a log that is never quiet for longer than this. */
  max_quiet_s: z.number().positive().optional(),
});

export const declarationSchema = z.object({
  event: z.literal('declare'),
  version: z.literal([1, 2]),
  sources: z.array(sourceSchema).min(1),
  /** What a run usually observes, and this one does not. */
  unobserved: z.array(z.object({ stream: z.string(), reason: z.string() })),
  policy: z.looseObject({ name: z.string() }),
});

export type Mark = z.infer<typeof markSchema>;
export type DeclaredSource = z.infer<typeof sourceSchema>;
export type Declaration = z.infer<typeof declarationSchema>;
