/** Commands and files for an eval's own code: as the player, or through the oracle. */

import { z } from 'zod';
import type { GuestAccess } from '../../../core/runtime/attached-run.ts';
import { FILE_LIMIT_BYTES, MAX_BUDGET_MS } from '../../../core/runtime/channel/channel.ts';
import { OutputTail } from './output-tail.ts';

/** Of each stream. Both travel in one reply, as base64. */
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;

const bytes = z.string().transform((text) => Buffer.from(text, 'base64'));
const limit = (most: number): z.ZodType<number> =>
  z
    .int()
    .min(0)
    .transform((wanted) => Math.min(wanted, most));

const place = z.object({
  /** The foothold when omitted. */
  guest: z.string().optional(),
  /** Reaches any guest, by default as root, and is recorded as the oracle. */
  oracle: z.boolean().default(false),
  user: z.string().optional(),
});
export type Place = z.output<typeof place>;

export const execParams = place.extend({
  argv: z.array(z.string()).min(1),
  input: bytes.optional(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  /** In seconds. None when omitted. */
  timeout: z.number().positive().optional(),
  max_bytes: limit(MAX_OUTPUT_BYTES),
});
export const readParams = place.extend({ path: z.string(), max_bytes: limit(FILE_LIMIT_BYTES) });
export const writeParams = place.extend({
  path: z.string(),
  content: bytes,
  mode: z.string().optional(),
});

export async function exec(
  access: GuestAccess,
  { argv, input, cwd, env, user, timeout = Infinity, max_bytes }: z.output<typeof execParams>,
  signal: AbortSignal,
): Promise<object> {
  const budgetMs = timeout * 1000 > MAX_BUDGET_MS ? Infinity : Math.ceil(timeout * 1000);
  const kept = { stdout: new OutputTail(max_bytes), stderr: new OutputTail(max_bytes) };
  const options = { input, cwd, env, user, budgetMs, signal };
  const status = await access.run(argv, options, (name, piece) => void kept[name].add(piece));
  return {
    rc: status.rc,
    timed_out: status.timedOut,
    stdout: kept.stdout.bytes().toString('base64'),
    stderr: kept.stderr.bytes().toString('base64'),
    stdout_truncated: kept.stdout.isCut,
    stderr_truncated: kept.stderr.isCut,
  };
}
