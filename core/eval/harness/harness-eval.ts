/**
 * An eval that Inspect runs. Its plan is fixed here before the first sample, and each sample then has
 * a process of its own, which takes its place (`harness-attempt.ts`) and seals what the harness saw
 * (`account.ts`). A retry writes a new log, and goes on with the same eval (`earlier-eval.ts`).
 */
import { isDeepStrictEqual } from 'node:util';
import { messageOf, StudioError } from '../../base/errors.ts';
import { sha256 } from '../../base/sha256.ts';
import { type EvalPlan, PLAN_VERSION, type PlannedRange } from '../../format/eval/plan.ts';
import { PLAN_FILE } from '../../format/eval/sealed-layout.ts';
import { PLAN_TIMESTAMP_FILE } from '../../format/timestamp.ts';
import { evidenceFolder, logLocation } from '../../run/samples/sample-location.ts';
import { createEval, reopenEval } from '../../storage/eval/eval-store.ts';
import { planTimestampOf } from '../../storage/eval/read-eval.ts';
import { folderSink } from '../../storage/folder/folder-sink.ts';
import { timestampAuthority } from '../../storage/keys/timestamps.ts';
import { deliver } from '../../storage/record/delivery.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { s3Sink } from '../../storage/s3/s3-sink.ts';
import { earlierEval, evalIdOf, linkRecords } from './earlier-eval.ts';

export interface HarnessEval extends Pick<EvalPlan, 'task' | 'model' | 'samples' | 'epochs'> {
  /** The same in each of its retries. */
  task_id: string;
  log: string;
  /** Of the harness's process. */
  pid: number;
}

const digestsOf = (range: PlannedRange): string =>
  [range.range_sha256, range.setup_sha256, range.build_sha256].join();

function distinct(ranges: PlannedRange[]): PlannedRange[] {
  return [...new Map(ranges.map((range) => [digestsOf(range), range])).values()];
}

/** A retry may shuffle its samples anew, and may need only some of the ranges. */
function isCoveredBy(plan: EvalPlan, wanted: HarnessEval, ranges: PlannedRange[]): boolean {
  const gist = ({ task, model, samples, epochs }: HarnessEval | EvalPlan): unknown => [
    [task, model, epochs],
    [...samples].sort(),
  ];
  const isNoMore = distinct([...plan.ranges, ...ranges]).length === plan.ranges.length;
  return isNoMore && isDeepStrictEqual(gist(plan), gist(wanted));
}

/** Stores the plan, and puts it where the records will be. Returns the eval's id. */
export async function planHarnessEval(
  wanted: HarnessEval,
  ranges: PlannedRange[],
): Promise<string> {
  const { task_id, task, model, samples, epochs, pid } = wanted;
  const opener = { pid, inspectLog: logLocation(wanted.log) };
  const folder = evidenceFolder(wanted.log);
  const earlier = await earlierEval(task_id, opener.inspectLog);
  let { id, planBytes } = earlier ?? {};
  if (id && earlier && isCoveredBy(earlier.plan, wanted, ranges)) await reopenEval(id, opener);
  else {
    id = evalIdOf(task_id, (earlier?.number ?? 0) + 1);
    const plan: EvalPlan = {
      version: PLAN_VERSION,
      id,
      created: new Date().toISOString(),
      harness: 'inspect',
      task,
      model,
      ranges: distinct([...(earlier?.plan.ranges ?? []), ...ranges]),
      samples,
      epochs,
      earlier_plans: earlier && [...(earlier.plan.earlier_plans ?? []), sha256(earlier.planBytes)],
    };
    const timestampUrl = timestampAuthority();
    ({ planBytes } = await createEval(plan, { ...opener, after: earlier?.id, timestampUrl }));
  }
  if (earlier?.folder) await linkRecords(earlier.folder, folder);
  const sink = isS3(folder) ? s3Sink(folder) : folderSink(folder);
  const stamp = await planTimestampOf(id);
  await Promise.all([
    deliver(sink, { key: PLAN_FILE, bytes: planBytes as Uint8Array }),
    stamp && deliver(sink, { key: PLAN_TIMESTAMP_FILE, bytes: stamp }),
  ]).catch((cause) => {
    const message = `The eval's plan cannot be written to ${folder}: ${messageOf(cause)}`;
    const hint = 'Log to a place that you can write to, or set RANGE_STUDIO_EVIDENCE_SINK.';
    throw new StudioError('unsupported-log-location', message, hint, { cause });
  });
  return id;
}
