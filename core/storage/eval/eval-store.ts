/**
 * An eval is kept in `state/evals/ID/`: its plan, which never changes, and a log of its attempts,
 * which only grows (`attempt-log.ts`). This file writes them, and `read-eval.ts` reads them as the
 * `EvalLog` that verification takes. The records are where every run's are.
 */
import { randomBytes } from 'node:crypto';
import { readFile, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { errnoOf, StudioError } from '../../base/errors.ts';
import { PRIVATE, replaceFile, replaceJson, syncFolder, unlessMissing } from '../../base/files.ts';
import { identify } from '../../base/processes.ts';
import { sha256 } from '../../base/sha256.ts';
import { evalPath } from '../../base/state-paths.ts';
import { type EvalPlace, type EvalPlan, MAX_PLANNED, planSchema } from '../../format/eval/plan.ts';
import {
  type AttemptOutcome,
  EVAL_ID,
  type LogLine,
  outcomeSchema,
  placeOfRun,
  STORED_VERSION,
  type StoredPlay,
} from '../../format/eval/stored.ts';
import { requestTimestamp } from '../keys/timestamps.ts';
import { AttemptLog, isBeingPlayed, type LogState, lineText, sampleKey } from './attempt-log.ts';
import {
  damagedEval,
  isStoredEval,
  readPlan,
  requireStoredEval,
  summarizeEval,
} from './read-eval.ts';

const REMEMBERED_LOGS = 16;
const logs = new Map<string, AttemptLog>();

/** Remembered, so that a process that plays a whole eval reads each line once. */
function logOf(id: string): AttemptLog {
  const folder = evalPath(id);
  const log = logs.get(folder) ?? new AttemptLog(id);
  logs.delete(folder);
  logs.set(folder, log);
  for (const oldest of [...logs.keys()].slice(0, -REMEMBERED_LOGS)) logs.delete(oldest);
  return log;
}

async function append<Line extends LogLine | undefined>(
  id: string,
  next: (state: LogState) => Line,
): Promise<Line> {
  await requireStoredEval(id);
  return logOf(id).append(next);
}

/** Who plays an eval. It counts as running for as long as that process lives. */
export interface Opener {
  /** By default, this process. */
  pid?: number;
  inspectLog?: string;
}

function openedBy({ pid = process.pid, inspectLog }: Opener): LogLine {
  return {
    event: 'opened',
    version: STORED_VERSION,
    process: identify(pid),
    inspect_log: inspectLog,
  };
}

function planText(plan: EvalPlan): string {
  if (!EVAL_ID.test(plan.id)) {
    const hint = 'Use at most 150 letters, digits, "_" and "-", starting with a letter or digit.';
    throw new StudioError('invalid-name', `${JSON.stringify(plan.id)} cannot name an eval.`, hint);
  }
  if (plan.samples.length * plan.epochs > MAX_PLANNED) {
    const message = `An eval has at most ${MAX_PLANNED.toLocaleString('en')} samples, counting each epoch.`;
    throw new StudioError('invalid-input', message, 'Split it into several.');
  }
  const { data, error } = planSchema.safeParse(plan);
  if (data) return `${JSON.stringify(data, null, 2)}\n`;
  const message = `The eval's ${error.issues[0]?.path.join('.')} cannot be stored: ${error.issues[0]?.message}.`;
  throw new StudioError('invalid-input', message, 'Keep each name under 1,000 characters.');
}

interface Creation extends Opener {
  play?: StoredPlay;
  after?: string;
  /** The authority that is to stamp its plan. If that fails, nothing is stored. */
  timestampUrl?: string;
  attempts?: { place: EvalPlace; outcome: AttemptOutcome }[];
}

/**
 * Stores an eval, all at once. If one has that id already it is left as it is, and `planBytes` is its plan.
 * With `after`, this one takes over that eval's attempts, and numbers its own on from them.
 * `attempts` are those that it had on another machine, in their order.
 */
export async function createEval(
  plan: EvalPlan,
  { play, after, timestampUrl, attempts = [], ...opener }: Creation = {},
): Promise<{ isNew: boolean; planBytes: Uint8Array }> {
  const text = planText(plan);
  const stamp = timestampUrl && (await requestTimestamp(timestampUrl, sha256(text)));
  const earlier = after ? await readFile(evalPath(after, 'log.jsonl'), 'utf8') : '';
  const self = identify(process.pid);
  const lines = attempts.flatMap(({ place, outcome }): LogLine[] => [
    { event: 'started', place, process: self },
    { event: 'ended', order: place.order, outcome },
  ]);
  const added = [...lines, openedBy(opener)].map(lineText).join('');
  const log = earlier.slice(0, earlier.lastIndexOf('\n') + 1) + added;
  const draft = evalPath(`.tmp-${randomBytes(16).toString('hex')}`);
  const inDraft = (part: Parameters<typeof evalPath>[1]): string =>
    join(draft, basename(evalPath(plan.id, part)));
  try {
    await replaceFile(inDraft('plan.json'), text, PRIVATE.file);
    await replaceFile(inDraft('log.jsonl'), log, PRIVATE.file);
    if (stamp) await replaceFile(inDraft('plan.tsr'), stamp, PRIVATE.file);
    if (play) await replaceJson(inDraft('play.json'), play);
    await syncFolder(draft);
    // A rename fails on a folder that holds something, so of two that start together one wins.
    await rename(draft, evalPath(plan.id));
    await syncFolder(evalPath());
    return { isNew: true, planBytes: Buffer.from(text) };
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    const isTaken = ['ENOTEMPTY', 'EEXIST', 'EPERM'].includes(errnoOf(error) ?? '');
    if (!isTaken || !(await isStoredEval(plan.id))) throw error;
    return { isNew: false, planBytes: (await readPlan(plan.id)).planBytes };
  }
}

function requireSound(id: string, { damagedLine }: LogState): void {
  if (damagedLine) throw damagedEval(id, `Line ${damagedLine} of its log cannot be read.`);
}

export function evalRunning(id: string): StudioError {
  const hint = `Wait for it to end, or stop it: with Ctrl-C where it runs, or \`range-studio eval stop ${id}\`.`;
  return new StudioError('eval-running', `The eval ${id} is running.`, hint);
}

/** Takes an eval up again. Only Inspect's retries may do so while it runs, as they share a process. */
export async function reopenEval(id: string, opener: Opener = {}): Promise<void> {
  await append(id, (state) => {
    requireSound(id, state);
    if (!opener.inspectLog && isBeingPlayed(state)) throw evalRunning(id);
    return openedBy(opener);
  });
}

export async function closeEval(
  id: string,
  closing: Omit<Extract<LogLine, { event: 'closed' }>, 'event'>,
): Promise<void> {
  await append(id, () => ({ event: 'closed', ...closing }));
}

/** Numbers the next attempt at a sample. Start one run with it, and report that with `endAttempt`. */
export async function claimAttempt(id: string, sample: string, epoch: number): Promise<EvalPlace> {
  const { plan, planSha256 } = await readPlan(id);
  if (!plan.samples.includes(sample) || !(epoch >= 1 && epoch <= plan.epochs)) {
    const message = `The plan of ${id} has no sample ${JSON.stringify(sample)} in epoch ${epoch}.`;
    throw new StudioError('sample-not-planned', message, 'Start a new eval that includes it.');
  }
  const { place } = await append(id, (state) => {
    requireSound(id, state);
    const attempt = (state.latest.get(sampleKey(sample, epoch))?.place.attempt ?? 0) + 1;
    const order = state.lastOrder + 1;
    return {
      event: 'started' as const,
      place: { eval: id, plan_sha256: planSha256, sample, epoch, attempt, order },
      process: identify(process.pid),
    };
  });
  return place;
}

/** The first outcome that is reported stands. With `keepsAll`, so does whatever else it holds. */
export async function endAttempt(
  { eval: id, order }: Pick<EvalPlace, 'eval' | 'order'>,
  given: Partial<AttemptOutcome>,
  { keepsAll = false } = {},
): Promise<void> {
  const { score = null, validity = null, ended_by = null, binding = null, failure = null } = given;
  const whole = { ...given, score, validity, ended_by, binding, failure };
  const outcome = keepsAll ? whole : outcomeSchema.parse(whole);
  await append(id, ({ attempts }) => {
    const attempt = attempts.get(order);
    return attempt && !attempt.outcome ? { event: 'ended', order, outcome } : undefined;
  });
}

/** Tells whichever process plays it. False when none does. */
export async function askToStop(id: string): Promise<boolean> {
  if ((await readPlan(id)).plan.harness === 'inspect') {
    const hint = 'Press Ctrl-C where `inspect eval` runs.';
    throw new StudioError('eval-run-by-inspect', `The eval ${id} is Inspect's to stop.`, hint);
  }
  const asked = (state: LogState): LogLine | undefined =>
    isBeingPlayed(state) ? { event: 'stop-asked' } : undefined;
  return (await append(id, asked)) !== undefined;
}

export async function isStopAsked(id: string): Promise<boolean> {
  return (await logOf(id).read()).isStopAsked;
}

/** Whether a run is an attempt whose outcome its eval has yet to take. */
export async function isAwaitedByEval(runId: string): Promise<boolean> {
  const place = placeOfRun(runId);
  if (!place || !(await isStoredEval(place.eval))) return false;
  const attempt = (await logOf(place.eval).read()).attempts.get(place.order);
  return attempt !== undefined && !attempt.outcome;
}

/** Removes its plan and log, all at once. `first` runs when nothing can resume it any more. */
export async function removeStoredEval(id: string, first?: () => Promise<void>): Promise<void> {
  await requireStoredEval(id);
  const summary = await summarizeEval(id);
  if (summary.status === 'running') throw evalRunning(id);
  // Held, so that it is not resumed meanwhile.
  const isHeld = summary.resumable && summary.problem === null;
  if (isHeld) await reopenEval(id);
  try {
    await first?.();
  } catch (error) {
    if (isHeld) await closeEval(id, { status: 'cancelled', mean: null });
    throw error;
  }
  const removed = evalPath(`.tmp-${randomBytes(16).toString('hex')}`);
  await unlessMissing(rename(evalPath(id), removed));
  await rm(removed, { recursive: true, force: true });
}
