/** A stored eval, as verification and the studio read it. */

import { stat } from 'node:fs/promises';
import pLimit from 'p-limit';
import { messageOf, StudioError } from '../../base/errors.ts';
import { listFolder, readAtMost, readJson, unlessMissing } from '../../base/files.ts';
import { parseForSchema, tryParse } from '../../base/json.ts';
import { isAlive } from '../../base/processes.ts';
import { sha256 } from '../../base/sha256.ts';
import { evalPath } from '../../base/state-paths.ts';
import { decodeUnicode } from '../../base/unicode.ts';
import { watchChanges } from '../../base/waiting.ts';
import type { EvalLog, LoggedAttempt } from '../../format/eval/log.ts';
import { type EvalPlan, planSchema } from '../../format/eval/plan.ts';
import { MAX_PLAN_BYTES } from '../../format/eval/sealed-layout.ts';
import {
  type AttemptOutcome,
  attemptRunId,
  counts,
  EVAL_ID,
  type EvalSummary,
  isFinal,
  playSchema,
  type StoredPlay,
} from '../../format/eval/stored.ts';
import { statistics } from '../../verify/eval/statistics.ts';
import { keptBinding } from '../record/binding.ts';
import {
  AttemptLog,
  isBeingPlayed,
  type LogState,
  refuseLaterVersion,
  type StoredAttempt,
} from './attempt-log.ts';

const WATCH_INTERVAL_MS = 500;
const READ_AT_ONCE = 16;
const SCORER = 'score';

export interface StoredEval {
  plan: EvalPlan;
  planBytes: Uint8Array;
  log: EvalLog;
  /** Under Inspect, where its own log is: the latest, after a retry. */
  inspectLog?: string;
}

export function damagedEval(id: string, why: string): StudioError {
  const hint = `Put ${evalPath(id)} back from a copy, or remove it with \`range-studio eval remove ${id}\`.`;
  return new StudioError('eval-damaged', `The eval ${id} is damaged. ${why}`, hint);
}

export async function isStoredEval(id: string): Promise<boolean> {
  return EVAL_ID.test(id) && Boolean((await unlessMissing(stat(evalPath(id))))?.isDirectory());
}

export async function requireStoredEval(id: string): Promise<void> {
  if (await isStoredEval(id)) return;
  const hint = 'Use an id that `range-studio eval list` shows.';
  throw new StudioError('unknown-eval', `There is no eval ${JSON.stringify(id)}.`, hint);
}

export async function readPlan(
  id: string,
): Promise<Pick<StoredEval, 'plan' | 'planBytes'> & { planSha256: string }> {
  await requireStoredEval(id);
  const planBytes = await unlessMissing(readAtMost(evalPath(id, 'plan.json'), MAX_PLAN_BYTES));
  const value = planBytes && parseForSchema(decodeUnicode(planBytes));
  refuseLaterVersion(id, value);
  const plan = tryParse(planSchema, value);
  if (!planBytes || !plan) throw damagedEval(id, 'Its plan cannot be read.');
  return { plan, planBytes, planSha256: sha256(planBytes) };
}

/** How `run` was asked to play it. */
export async function readPlay(id: string): Promise<StoredPlay> {
  const value = await readJson(evalPath(id, 'play.json'));
  refuseLaterVersion(id, value);
  const play = tryParse(playSchema, value);
  if (play) return play;
  throw damagedEval(id, 'Its script and options cannot be read.');
}

/** Every attempt, each with all that was kept of its outcome. */
export async function readAttempts(id: string): Promise<StoredAttempt[]> {
  const outcomes = new Map<number, AttemptOutcome>();
  const { attempts } = await new AttemptLog(id, (line, whole) => {
    if (line.event === 'ended') outcomes.set(line.order, (whole as typeof line).outcome);
  }).read();
  return [...attempts].map(([order, attempt]) => ({ ...attempt, outcome: outcomes.get(order) }));
}

async function logged(
  { place, process, outcome }: StoredAttempt,
  isClosed: boolean,
): Promise<LoggedAttempt> {
  const { sample: id, epoch, attempt, order } = place;
  const common = { id, epoch, attempt, order, message_digests: null };
  if (outcome) {
    const { score, binding, ended_by } = outcome;
    const stopped = ended_by === 'stopped' ? { message: 'It was stopped.' } : null;
    return {
      ...common,
      state: outcome.failure ? 'crashed' : 'ended',
      scores: { [SCORER]: counts(outcome) ? score : null },
      binding,
      failure: outcome.failure ?? stopped,
    };
  }
  if (!isClosed && isAlive(process))
    return { ...common, state: 'running', scores: {}, binding: null, failure: null };
  // A sweep may have sealed its record since.
  const kept = await keptBinding(attemptRunId(place));
  return {
    ...common,
    state: 'crashed',
    scores: {},
    binding: kept ? { location: kept.location, seals: kept.seals } : null,
    failure: { message: 'The process that was playing it died.' },
  };
}

const plannedCount = ({ samples, epochs }: EvalPlan): number => samples.length * epochs;

function statusOf(plan: EvalPlan, state: LogState): EvalLog['status'] {
  if (state.closed) return state.closed.status;
  if (plan.harness === 'range-studio') return isBeingPlayed(state) ? 'running' : 'crashed';
  // Inspect may leave without a word, and its process may go on to other evals.
  const latest = [...state.latest.values()];
  const isDone = latest.length >= plannedCount(plan) && latest.every(({ outcome }) => outcome);
  return isDone ? 'finished' : isBeingPlayed(state) ? 'running' : 'crashed';
}

function cutOf({ damagedLine, isTorn, opened }: LogState, isRunning: boolean): string | null {
  if (damagedLine) return `Line ${damagedLine} of its log cannot be read.`;
  if (!opened) return 'Its log is missing or empty.';
  return isTorn && !isRunning ? 'Its log ends in the middle of a line.' : null;
}

/** Give the same `reader` again to read only what was added. */
export async function readStoredEval(id: string, reader?: AttemptLog): Promise<StoredEval> {
  const { plan, planBytes } = await readPlan(id);
  const state = await (reader ?? new AttemptLog(id)).read();
  const { harness, task, model, created, samples, epochs } = plan;
  const status = statusOf(plan, state);
  const mean = state.closed?.mean ?? null;
  const attempts: LoggedAttempt[] = [];
  for (const attempt of state.attempts.values())
    attempts.push(await logged(attempt, Boolean(state.closed)));
  const log: EvalLog = {
    id,
    harness,
    task,
    model,
    created,
    status,
    planned: { samples, epochs },
    headline: mean === null ? null : { scorer: SCORER, mean, reducer: 'mean' },
    attempts,
    cut: cutOf(state, status === 'running'),
  };
  return { plan, planBytes, log, inspectLog: state.opened?.inspect_log };
}

/** Gives the eval now and after each change, whichever process makes it. It keeps no process alive. */
export async function* followStoredEval(
  id: string,
  signal?: AbortSignal,
): AsyncGenerator<StoredEval, void> {
  await requireStoredEval(id);
  const reader = new AttemptLog(id);
  const glance = async (): Promise<unknown> => {
    const state = await reader.read();
    const open = [...state.attempts.values()].filter(({ outcome }) => !outcome);
    const alive = open.map(({ process }) => isAlive(process));
    return [await logStamp(id), isBeingPlayed(state), alive];
  };
  for await (const _ of watchChanges(glance, WATCH_INTERVAL_MS, signal))
    yield await readStoredEval(id, reader);
}

async function logStamp(id: string): Promise<string> {
  const stats = await unlessMissing(stat(evalPath(id, 'log.jsonl')));
  return `${stats?.size} ${stats?.mtimeMs}`;
}

function figuresOf(
  attempts: StoredAttempt[],
): Pick<EvalSummary, 'mean' | 'stderr' | 'counted' | 'left_out'> {
  const rows = attempts.flatMap(({ place: { sample: id, epoch, attempt }, outcome }) =>
    outcome
      ? { id, epoch, attempt, score: counts(outcome) ? outcome.score : null, left_out: null }
      : [],
  );
  const { mean, stderr, counted, left_out } = statistics(rows);
  return { mean, stderr, counted, left_out };
}

async function summarize(id: string, reader: AttemptLog): Promise<EvalSummary> {
  const { plan } = await readPlan(id);
  const state = await reader.read();
  const { harness, task, model, created } = plan;
  const status = statusOf(plan, state);
  const outcomes = [...state.latest.values()].flatMap(({ outcome }) => outcome ?? []);
  const isUnfinished = outcomes.filter(isFinal).length < plannedCount(plan) || !state.closed;
  return {
    id,
    harness,
    task,
    model,
    created,
    status,
    planned: plannedCount(plan),
    ended: outcomes.length,
    ...figuresOf([...state.latest.values()]),
    inspect_log: state.opened?.inspect_log ?? null,
    resumable: harness === 'range-studio' && status !== 'running' && isUnfinished,
    problem: cutOf(state, status === 'running'),
  };
}

function unreadable(id: string, error: unknown): EvalSummary {
  return {
    id,
    harness: 'range-studio',
    task: '',
    model: '',
    created: '',
    status: 'crashed',
    planned: 0,
    ended: 0,
    ...figuresOf([]),
    inspect_log: null,
    resumable: false,
    problem: messageOf(error),
  };
}

/** One that cannot be read says why. */
export function summarizeEval(id: string, reader = new AttemptLog(id)): Promise<EvalSummary> {
  return summarize(id, reader).catch((error: unknown) => unreadable(id, error));
}

export async function storedEvalIds(): Promise<string[]> {
  return (await listFolder(evalPath())).filter((id) => EVAL_ID.test(id));
}

/** Gives a function that lists them, and reads again only those that run or have changed. */
function evalLister(): () => Promise<EvalSummary[]> {
  const known = new Map<string, { stamp: string; summary: EvalSummary; reader?: AttemptLog }>();
  const current = async (id: string): Promise<EvalSummary> => {
    const [stamp, last] = [await logStamp(id), known.get(id)];
    if (last?.stamp === stamp && !last.reader) return last.summary;
    const reader = last?.reader ?? new AttemptLog(id);
    const summary = await summarizeEval(id, reader);
    known.set(id, { stamp, summary, reader: summary.status === 'running' ? reader : undefined });
    return summary;
  };
  return async () => {
    const summaries = await pLimit(READ_AT_ONCE).map(await storedEvalIds(), current);
    const timeOf = ({ created }: EvalSummary): number => Date.parse(created) || 0;
    return summaries.sort((one, other) => timeOf(other) - timeOf(one));
  };
}

/** Newest first. */
export function listEvals(): Promise<EvalSummary[]> {
  return evalLister()();
}

export function watchEvals(signal?: AbortSignal): AsyncGenerator<EvalSummary[], void> {
  return watchChanges(evalLister(), WATCH_INTERVAL_MS, signal);
}

export function planTimestampOf(id: string): Promise<Uint8Array | undefined> {
  return unlessMissing(readAtMost(evalPath(id, 'plan.tsr'), MAX_PLAN_BYTES));
}
