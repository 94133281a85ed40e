/** Stores an eval in RANGE_STUDIO_HOME as `run --samples` would have, with real records and no engine. */
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { identify } from '../../base/processes.ts';
import { sha256 } from '../../base/sha256.ts';
import { evalPath, recordsFolder } from '../../base/state-paths.ts';
import type { EvalPlace, EvalPlan } from '../../format/eval/plan.ts';
import { attemptRunId, counts, type LogLine } from '../../format/eval/stored.ts';
import { lineText } from '../../storage/eval/attempt-log.ts';
import { createEval } from '../../storage/eval/eval-store.ts';
import { keepBinding } from '../../storage/record/binding.ts';
import { statistics } from '../../verify/eval/statistics.ts';
import { GOALS, type Play, RANGE, resultOf, writeSampleRecord } from './sample-record.ts';

export interface Attempt extends Play {
  /** It is logged with its seals, and no record is written. That costs nothing. */
  isMissing?: boolean;
  /** It has started, and has no outcome yet. */
  isOpen?: boolean;
}

export interface EvalSketch {
  id?: string;
  samples?: string[];
  epochs?: number;
  model?: string;
  timestampUrl?: string;
  /** A list gives several attempts, and an empty one none. By default each epoch gets one goal further. */
  play?(epoch: number, sample: string): Attempt | Attempt[];
  /** `running` lasts as long as this process, and `crashed` is how a killed `run` leaves it. */
  status?: 'finished' | 'cancelled' | 'running' | 'crashed';
}

const DIED = { code: 'owner-died', message: 'The process that was playing it died.', hint: '' };
const usualPlay = (epoch: number): Attempt => ({
  achieved: Object.keys(GOALS).slice(0, epoch % 5),
});

async function outcomeOf(place: EvalPlace, attempt: Attempt) {
  const id = attemptRunId(place);
  const location = join(recordsFolder(), id);
  const binding = attempt.isMissing
    ? { location, seals: { driver: sha256(`${id} driver`), host: sha256(id) }, chain_heads: {} }
    : await writeSampleRecord(location, place, attempt);
  if (!attempt.isMissing) await keepBinding(id, binding);
  if (attempt.crashes)
    return { score: null, validity: null, ended_by: null, binding, failure: DIED };
  const ended_by = attempt.endedBy ?? 'finished';
  return { id, ...resultOf(place.sample, attempt), ended_by, binding, failure: null };
}

/** `records` has the location of each attempt that ended, in their order. */
export async function writeStoredEval(
  sketch: EvalSketch = {},
): Promise<{ id: string; plan: EvalPlan; places: EvalPlace[]; records: string[] }> {
  const { samples = ['heist'], epochs = 3, play = usualPlay, status = 'finished' } = sketch;
  const { id = `played-${sha256(crypto.randomUUID()).slice(0, 8)}` } = sketch;
  const plan: EvalPlan = {
    version: 1,
    id,
    created: new Date().toISOString(),
    harness: 'range-studio',
    task: 'played/heist',
    model: sketch.model ?? `script:${sha256('id')}`,
    ranges: [RANGE],
    samples,
    epochs,
  };
  const { planBytes } = await createEval(plan, { timestampUrl: sketch.timestampUrl });
  const player = { ...identify(process.pid), ...(status === 'crashed' && { started: 'earlier' }) };
  const lines: LogLine[] =
    status === 'crashed' ? [{ event: 'opened', version: 1, process: player }] : [];
  const places: EvalPlace[] = [];
  const records: string[] = [];
  const last = new Map();
  for (let epoch = 1; epoch <= epochs; epoch++) {
    for (const sample of samples) {
      for (const [index, attempt] of [play(epoch, sample)].flat().entries()) {
        const numbers = { epoch, attempt: index + 1, order: places.length + 1 };
        const place = { eval: id, plan_sha256: sha256(planBytes), sample, ...numbers };
        places.push(place);
        lines.push({ event: 'started', place, process: player });
        if (attempt.isOpen) continue;
        const outcome = await outcomeOf(place, attempt);
        lines.push({ event: 'ended', order: place.order, outcome });
        records.push(outcome.binding.location);
        const left_out = counts(outcome) ? null : 'no score';
        last.set(`${epoch} ${sample}`, { id: sample, ...numbers, score: outcome.score, left_out });
      }
    }
  }
  if (status === 'finished' || status === 'cancelled')
    lines.push({ event: 'closed', status, mean: statistics([...last.values()]).mean });
  appendFileSync(evalPath(id, 'log.jsonl'), lines.map(lineText).join(''));
  return { id, plan, places, records };
}
