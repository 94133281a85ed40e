/** `mcp --plan`: what a harness asks for once, before the first of its samples. */
import { z } from 'zod';
import { type Failure, StudioError, toFailure } from '../../../core/base/errors.ts';
import { readAtMost } from '../../../core/base/files.ts';
import { parseForSchema, tryParse } from '../../../core/base/json.ts';
import { fixRange } from '../../../core/eval/fix-range.ts';
import { planHarnessEval } from '../../../core/eval/harness/harness-eval.ts';
import type { PlannedRange } from '../../../core/format/eval/plan.ts';
import { printable } from '../../output/print.ts';
import { showProgress } from '../../output/run-progress.ts';
import { detachedLauncher } from '../../runs/detached.ts';
import type { BootRequest } from '../range-seat.ts';

const MAX_REQUEST_BYTES = 128 * 2 ** 20;

const requestSchema = z.object({
  task_id: z.string().min(1),
  task: z.string(),
  model: z.string(),
  samples: z.array(z.string()),
  epochs: z.int().min(1),
  log: z.string(),
  pid: z.int().positive(),
  /** For each range, the arguments that its samples will give `mcp`. */
  ranges: z.array(z.array(z.string())),
});

type Refusal = Pick<Failure, 'code' | 'message' | 'hint'> & { log_tail: string };

/** A range that cannot be built fails its own samples, and no others. */
export async function planFrom(
  file: string,
  requestOf: (args: string[]) => BootRequest,
): Promise<{ id: string; refusals: (Refusal | null)[] }> {
  const bytes = await readAtMost(file, MAX_REQUEST_BYTES);
  const wanted = bytes && tryParse(requestSchema, parseForSchema(bytes.toString()));
  if (!wanted) {
    const hint = 'Install the inspect-range-studio that came with this version of Range Studio.';
    throw new StudioError('invalid-input', `${file} does not describe an eval.`, hint);
  }
  const ranges: PlannedRange[] = [];
  const refusals: (Refusal | null)[] = [];
  for (const args of wanted.ranges) {
    try {
      const request = { ...requestOf(args), endsWithStarter: true };
      ranges.push(await fixRange(detachedLauncher, request, { onEvent: showProgress }));
      refusals.push(null);
    } catch (error) {
      const { code, message, hint, details } = toFailure(error);
      refusals.push({ code, message, hint, log_tail: printable(details?.log_tail ?? '') });
    }
  }
  return { id: await planHarnessEval(wanted, ranges), refusals };
}
