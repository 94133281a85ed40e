/** An eval's plan, its log and where its records are. `local-eval.ts` and `sealed-eval.ts` find them. */
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { readAtMost, unlessMissing } from '../../base/files.ts';
import type { EvalLog } from '../../format/eval/log.ts';
import { MAX_PLAN_BYTES, PLAN_FILE } from '../../format/eval/sealed-layout.ts';
import { isLitter } from '../../format/litter.ts';
import { baseName } from '../../format/source.ts';
import { PLAN_TIMESTAMP_FILE } from '../../format/timestamp.ts';
import { nodePlatform } from '../../storage/platform.ts';
import { type EvalInput, readPlan } from '../../verify/eval/inputs.ts';
import type { EvalReport } from '../../verify/eval/report.ts';

export interface RecordPlace {
  location: string;
  /** What the log says that the agent said last, for `scan`. */
  lastMessage?: string;
}

export interface EvalContents extends Omit<EvalInput, 'records' | 'isLogTrusted'> {
  planBytes: Uint8Array | undefined;
  /** An authority's timestamp on the plan, not yet checked. */
  planResponse?: Uint8Array;
  /** Each may be gone. */
  places: RecordPlace[];
  /** Inspect's. */
  logFile: string | null;
}

export interface EvalSource {
  /** What its verdicts are remembered under. Null where its files are new each time. */
  name: string | null;
  /** The log's rows alone, where those can be had much sooner than the rest. */
  skim(): Promise<EvalLog | undefined>;
  /** A sealed eval that is not as it was signed has no contents, only a report. */
  read(): Promise<EvalContents | { altered: EvalReport }>;
  /** Differs whenever `read` might. */
  stamp(): Promise<string>;
  close?(): Promise<void>;
}

export function notAnEval(given: string): StudioError {
  const hint = 'Give an id that `range-studio eval list` shows, an Inspect log or a sealed eval.';
  return new StudioError('unknown-eval', `${given} is not an eval.`, hint);
}

export function planFrom(
  planBytes: Uint8Array | undefined,
): Pick<EvalContents, 'plan' | 'planBytes'> {
  return { planBytes, plan: planBytes && readPlan(planBytes, nodePlatform.hash) };
}

/** The records that a log binds, and all else in the folder that is the eval's own. */
export async function contentsIn(
  folder: string | undefined,
  log: EvalLog,
  locate: (binding: { location: string }) => Promise<string>,
): Promise<Omit<EvalContents, 'logFile'>> {
  const places = new Map<string, RecordPlace>();
  for (const { binding, last_message: lastMessage } of log.attempts) {
    const name = baseName(binding?.location ?? '');
    if (binding && !/^\.{0,2}$/.test(name))
      places.set(name, { location: await locate(binding), lastMessage });
  }
  const entries = folder && (await unlessMissing(readdir(folder, { withFileTypes: true })));
  const unlisted: string[] = [];
  const files = new Map<string, Uint8Array>();
  for (const entry of entries || []) {
    const [name, location] = [entry.name, join(folder as string, entry.name)];
    if (places.has(name) || isLitter(name)) continue;
    if (entry.isDirectory()) places.set(name, { location });
    else if (![PLAN_FILE, PLAN_TIMESTAMP_FILE].includes(name) || !entry.isFile())
      unlisted.push(name);
    // One that is too large counts as damaged.
    else files.set(name, (await readAtMost(location, MAX_PLAN_BYTES)) ?? new Uint8Array());
  }
  const plan = { ...planFrom(files.get(PLAN_FILE)), planResponse: files.get(PLAN_TIMESTAMP_FILE) };
  return { ...plan, log, places: [...places.values()], unlisted };
}
