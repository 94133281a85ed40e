import type { TaskEvent } from '../../base/task.ts';
import type { EvalReport, EvalRow } from '../../verify/eval/report.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import { type EvalOptions, openEval } from './open-eval.ts';

/**
 * For the studio's Review: progress, then the report, with every record read afresh. A sealed
 * eval's records can be opened until the signal cancels it.
 */
export async function* reviewEval(
  given: string,
  options: EvalOptions,
): AsyncGenerator<TaskEvent<VerifyProgress, EvalReport>, void> {
  const samples: EvalRow[] = [];
  let hasReported = false;
  for await (const event of openEval(given, { ...options, live: true })) {
    if (event.type === 'report') {
      hasReported = true;
      yield { type: 'result', result: { ...event.report, samples: [...samples] } };
      continue;
    }
    samples.length = event.length;
    for (const { index, row } of event.changed) samples[index] = row;
    const progress = { files: event.checked, totalFiles: event.total, bytes: 0 };
    if (!hasReported) yield { type: 'progress', progress };
  }
}
