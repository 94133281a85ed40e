/** What a retry goes on from: the eval as this machine stored it, or as its evidence folder tells. */

import { constants, copyFile, link, readdir, readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readEvalLog } from '../../analysis/review/eval-log/eval-log.ts';
import { listFolder, makeFolder, readAtMost, readJson, unlessMissing } from '../../base/files.ts';
import { objectLines, tryParse } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { type EvalPlace, type EvalPlan, placeSchema, planSchema } from '../../format/eval/plan.ts';
import { PLAN_FILE } from '../../format/eval/sealed-layout.ts';
import type { AttemptOutcome } from '../../format/eval/stored.ts';
import { chunkKey } from '../../format/record/format.ts';
import { PLAN_TIMESTAMP_FILE } from '../../format/timestamp.ts';
import { evidenceFolder } from '../../run/samples/sample-location.ts';
import { createEval } from '../../storage/eval/eval-store.ts';
import { isStoredEval, readStoredEval } from '../../storage/eval/read-eval.ts';
import { isS3 } from '../../storage/s3/address.ts';

const LOST = 'The eval ended before it did.';
const MAX_PLACE_BYTES = 2 ** 16;

interface EarlierEval {
  id: string;
  /** From 1, among the plans that the task has had. */
  number: number;
  plan: EvalPlan;
  planBytes: Uint8Array;
  /** Where its records are, if that is a folder. */
  folder: string | undefined;
}

export function evalIdOf(taskId: string, number: number): string {
  const name = /^\w{1,100}$/.test(taskId) ? taskId : sha256(taskId).slice(0, 24);
  return number === 1 ? `inspect-${name}` : `inspect-${number}-${name}`;
}

const numberOf = (plan: EvalPlan): number => (plan.earlier_plans?.length ?? 0) + 1;

/** Inspect names each log by its time and then its task's id, so the latest comes last. */
async function planBeside(
  taskId: string,
  folder: string,
): Promise<{ plan: EvalPlan; folder: string } | undefined> {
  const names = isS3(folder) ? [] : await listFolder(dirname(folder));
  for (const name of names.reverse()) {
    if (!name.includes(taskId) || !name.endsWith('.evidence')) continue;
    const other = join(dirname(folder), name);
    const plan = tryParse(planSchema, await readJson(join(other, PLAN_FILE)));
    if (plan && plan.id === evalIdOf(taskId, numberOf(plan))) return { plan, folder: other };
  }
  return undefined;
}

async function placesIn(folder: string): Promise<EvalPlace[]> {
  const places: EvalPlace[] = [];
  for (const name of await listFolder(folder)) {
    const chunk = join(folder, name, chunkKey('driver', 'eval', 0));
    const bytes = await unlessMissing(readAtMost(chunk, MAX_PLACE_BYTES));
    const [line] = objectLines(bytes ?? new Uint8Array());
    const place = tryParse(placeSchema, line);
    if (place) places.push(place);
  }
  return places;
}

/** A retry's log starts with the earlier one's samples, and the folder has those that never reached it. */
async function adopt(plan: EvalPlan, folder: string, log: string): Promise<void> {
  const attempts = new Map<number, { place: EvalPlace; outcome: AttemptOutcome }>();
  const unknown = { score: null, validity: null, ended_by: null, binding: null };
  for (const place of await placesIn(folder))
    attempts.set(place.order, { place, outcome: { ...unknown, failure: { message: LOST } } });
  const plan_sha256 = sha256(await readFile(join(folder, PLAN_FILE)));
  for (const logged of (await readEvalLog(log))?.attempts ?? []) {
    const { id: sample, epoch, attempt, order, scores, binding, failure } = logged;
    if (order === undefined) continue;
    const [score = null] = Object.values(scores);
    const validity = score === null ? null : 'valid';
    attempts.set(order, {
      place: { eval: plan.id, plan_sha256, sample, epoch, attempt, order },
      outcome: { ...unknown, score, validity, binding, failure },
    });
  }
  await createEval(plan, {
    attempts: [...attempts.values()].sort((a, b) => a.place.order - b.place.order),
  });
}

export async function earlierEval(taskId: string, log: string): Promise<EarlierEval | undefined> {
  const beside = await planBeside(taskId, evidenceFolder(log));
  if (beside && !(await isStoredEval(beside.plan.id))) await adopt(beside.plan, beside.folder, log);
  let number = beside ? numberOf(beside.plan) : 0;
  while (await isStoredEval(evalIdOf(taskId, number + 1))) number += 1;
  if (number === 0) return undefined;
  const id = evalIdOf(taskId, number);
  const { plan, planBytes, inspectLog } = await readStoredEval(id);
  const stored = inspectLog && evidenceFolder(inspectLog);
  const folder = stored && (await unlessMissing(stat(stored))) ? stored : beside?.folder;
  return { id, number, plan, planBytes, folder };
}

/** So that the latest log and its folder are the whole eval. Linked where that works, to take no room. */
export async function linkRecords(from: string, to: string): Promise<void> {
  if (isS3(to) || from === to) return;
  await makeFolder(to);
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) await linkRecords(source, target);
    else if (entry.isFile() && ![PLAN_FILE, PLAN_TIMESTAMP_FILE].includes(entry.name))
      await link(source, target).catch(() => copyFile(source, target, constants.COPYFILE_EXCL));
  }
}
