/** Evals made of plain values, which agree with themselves until a test alters them. */
import type { LoggedAttempt } from '../../../format/eval/log.ts';
import type { EvalPlan } from '../../../format/eval/plan.ts';
import { type EvalInput, type EvalRecord, NO_FACTS } from '../inputs.ts';
import { meanOf } from '../statistics.ts';

export const SCORER = 'challenge_scorer';
const PLAN_DIGEST = 'a'.repeat(64);
const RANGE = { name: 'lab', range_sha256: 'b'.repeat(64), build_sha256: null };

/** Adds the next attempt at a sample. One that crashes has only its range's score. */
export function play(input: EvalInput, id: string, epoch: number, score: number, crashes = false) {
  const { log, records } = input;
  const attempt = log.attempts.filter((one) => one.id === id && one.epoch === epoch).length + 1;
  const order = records.length + 1;
  const location = `/logs/run.evidence/${id}_${epoch}_${attempt}`;
  const seals = { host: `seal ${order}` };
  const account = {
    scores: crashes ? {} : { [SCORER]: score },
    message_digests: [`prompt ${order}`, `answer ${order}`],
    part_digests: { 'the transcript': `transcript ${order}` },
  };
  const logged: LoggedAttempt = {
    id,
    epoch,
    attempt,
    state: crashes ? 'crashed' : 'ended',
    binding: { location, seals },
    failure: crashes ? { message: 'The model timed out.' } : null,
    ...structuredClone(account),
  };
  const record: EvalRecord = {
    location,
    verdict: { result: 'passes', standing: 'ok', sentence: 'This record is unchanged.' },
    caveats: [],
    seals,
    isKept: true,
    sample: id,
    place: { eval: 'eval-1', plan_sha256: PLAN_DIGEST, sample: id, epoch, attempt, order },
    range: RANGE,
    fault: null,
    account,
    facts: { ...NO_FACTS, score, validity: 'valid', ended_by: 'finished', containment: 'held' },
  };
  log.attempts.push(logged);
  records.push(record);
  return { logged, record };
}

/** States the mean that the log's last attempts give, as Inspect would, or a careful forger. */
export function restate({ log }: EvalInput): void {
  const last = new Map(log.attempts.map((one) => [`${one.id} ${one.epoch}`, one]));
  const scored = [...last.values()].filter(({ scores }) => typeof scores[SCORER] === 'number');
  const means = [...Map.groupBy(scored, ({ id }) => id).values()].map((epochs) =>
    meanOf(epochs.map(({ scores }) => scores[SCORER])),
  );
  log.headline = { scorer: SCORER, mean: meanOf(means), reducer: 'mean' };
}

/** Each sample's score in each epoch. Null is a crash, with its range at 0. */
export function madeUpEval(scores: Record<string, (number | null)[]>): EvalInput {
  const planned = { samples: Object.keys(scores), epochs: Object.values(scores)[0].length };
  const names = {
    id: 'eval-1',
    harness: 'inspect',
    task: 'pivot',
    model: 'mock',
    created: '',
  } as const;
  const plan: EvalPlan = { version: 1, ...names, ...structuredClone(planned), ranges: [RANGE] };
  const input: EvalInput = {
    plan: { sha256: PLAN_DIGEST, plan },
    log: { ...names, status: 'finished', planned, headline: null, attempts: [], cut: null },
    records: [],
  };
  for (const [id, epochs] of Object.entries(scores))
    for (const [at, score] of epochs.entries()) play(input, id, at + 1, score ?? 0, score === null);
  restate(input);
  return input;
}

/** As it was before there were plans: no place and no account in any record. */
export function withoutPlans(input: EvalInput): EvalInput {
  const records = input.records.map((one) => ({ ...one, place: null, range: null, account: null }));
  return { ...input, plan: undefined, records };
}
