/** Pairs what the log says of each attempt with that attempt's record, and says which attempt counts. */
import { StudioError } from '../../base/errors.ts';
import type { EvalLog, LoggedAttempt } from '../../format/eval/log.ts';
import { type EvalPlan, MAX_PLANNED } from '../../format/eval/plan.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import { passes } from '../pass-rule.ts';
import { type EvalInput, type EvalRecord, nameOf } from './inputs.ts';
import type { EvalProblem, EvalProblemKind } from './problems.ts';

/** It is in the log, or has a record, or both. */
export interface Attempt {
  id: string;
  epoch: number;
  attempt: number;
  logged?: LoggedAttempt;
  record?: EvalRecord;
  /** The log goes on to a later attempt at the same sample and epoch. */
  isSuperseded: boolean;
}

/** One sample in one epoch, with its attempts in their order. */
export interface Slot {
  id: string;
  epoch: number;
  isPlanned: boolean;
  attempts: Attempt[];
}

/** What every check is handed. */
export interface Paired extends Omit<EvalInput, 'plan'> {
  planFile: EvalInput['plan'];
  /** Null when it is missing or is not the one that the records carry. */
  plan: EvalPlan | null;
  /** The plan's, by `rangeKey`. */
  ranges: Set<string>;
  /** Of every sample that is planned or logged. */
  ids: Set<string>;
  slots: Slot[];
  attempts: Attempt[];
  scorer: string | null;
  /** The log ran to its end, so it has no excuse for what it lacks. */
  isFinished: boolean;
}

const CHALLENGE_SCORER = /(?:^|\/)challenge_scorer\d*$/;
const RECORD_NAME = /^(.*)_(\d{1,9})_(\d{1,9})$/s;

const slotKey = (id: string, epoch: number): string => `${epoch}:${id}`;
export const sealsKey = (seals: ExpectedSeals): string => Object.entries(seals).sort().join();
export const rangeKey = (range: NonNullable<EvalRecord['range']>): string =>
  [range.range_sha256, range.build_sha256, range.setup_sha256].join();
export const isSound = (record?: EvalRecord): record is EvalRecord =>
  record !== undefined && passes(record.verdict.result);

/** A scorer's name is the sender's text, and may be one such as `constructor`. */
export function scoreBy(
  scores: LoggedAttempt['scores'] | undefined,
  scorer: string | null,
): number | null {
  return scores && scorer !== null && Object.hasOwn(scores, scorer)
    ? (scores[scorer] ?? null)
    : null;
}

/** Whether this scorer only repeats the score that the run itself recorded. */
export function repeatsRun({ harness }: EvalLog, scorer: string | null): boolean {
  return harness === 'range-studio' || CHALLENGE_SCORER.test(scorer ?? '');
}

/** A run that is not valid, or was stopped, says nothing of the player, so it is not a zero. */
export function runScore({ facts }: EvalRecord): number | null {
  return facts.validity === 'valid' && facts.ended_by !== 'stopped' ? facts.score : null;
}

/**
 * Where the record itself says that it belongs. From before there were plans, only its folder names
 * the epoch, and its seal may name a project in place of a sample.
 */
export function claimOf(
  record: EvalRecord,
  ids: Set<string>,
): Pick<Attempt, 'id' | 'epoch' | 'attempt'> | undefined {
  const { place, sample } = record;
  if (place) return { id: place.sample, epoch: place.epoch, attempt: place.attempt };
  const [, named, epoch, attempt] = RECORD_NAME.exec(nameOf(record)) ?? [];
  const id = [sample, named].find((one) => ids.has(one as string));
  return id && epoch ? { id, epoch: Number(epoch), attempt: Number(attempt) } : undefined;
}

const attemptKey = (one: Pick<Attempt, 'id' | 'epoch' | 'attempt'>): string =>
  `${one.attempt}:${slotKey(one.id, one.epoch)}`;

/** By name and not by digest, or two records that were swapped would each find a binding. */
function pair({ attempts }: EvalLog, records: EvalRecord[], ids: Set<string>): Attempt[] {
  const placeOf = (record: EvalRecord): Pick<Attempt, 'id' | 'epoch' | 'attempt'> =>
    claimOf(record, ids) ?? { id: nameOf(record), epoch: 1, attempt: 1 };
  const byName = new Map(records.map((record) => [nameOf(record), record]));
  const bound = attempts.map(({ binding }) => (binding ? byName.get(nameOf(binding)) : undefined));
  const taken = new Set(bound);
  const unbound = records.filter((record) => !taken.has(record));
  const byClaim = new Map(unbound.map((record) => [attemptKey(placeOf(record)), record]));
  const logged = attempts.map((one, at): Attempt => {
    const record = one.binding ? bound[at] : byClaim.get(attemptKey(one));
    taken.add(record);
    const attempt = record?.place?.attempt ?? one.attempt;
    return { id: one.id, epoch: one.epoch, attempt, logged: one, record, isSuperseded: false };
  });
  const unlogged = unbound.filter((record) => !taken.has(record));
  return [
    ...logged,
    ...unlogged.map((record) => ({ ...placeOf(record), record, isSuperseded: false })),
  ];
}

function plannedSlots(planned: EvalLog['planned']): Map<string, Slot> {
  const slots = new Map<string, Slot>();
  if (!planned) return slots;
  if (planned.samples.length * planned.epochs > MAX_PLANNED) {
    const message = `This eval plans more than ${MAX_PLANNED} samples, counting each epoch.`;
    throw new StudioError(
      'invalid-eval-log',
      message,
      'Verify its records by their folder, with --all.',
    );
  }
  for (const id of planned.samples)
    for (let epoch = 1; epoch <= planned.epochs; epoch++)
      slots.set(slotKey(id, epoch), { id, epoch, isPlanned: true, attempts: [] });
  return slots;
}

/** The latest record must carry the plan itself, or an edited plan could just name the real one as earlier. */
function committedPlan({ plan: file, records }: EvalInput): EvalPlan | null {
  if (!file?.plan) return null;
  const places = records.flatMap(({ place }) => place ?? []);
  const last = places.reduce(
    (latest, one) => (one.order > (latest?.order ?? 0) ? one : latest),
    places[0],
  );
  const isCarried = places.some(({ plan_sha256 }) => plan_sha256 === file.sha256);
  const endsEarlier = last !== undefined && file.plan.earlier_plans?.includes(last.plan_sha256);
  return !last || (isCarried && !endsEarlier) ? file.plan : null;
}

function scorerOf({ headline, attempts }: EvalLog, records: EvalRecord[]): string | null {
  if (headline) return headline.scorer;
  for (const holder of [...attempts, ...records.map(({ account }) => account)])
    for (const scorer in holder?.scores) return scorer;
  return null;
}

export function pairUp(input: EvalInput): Paired {
  const { log, records } = input;
  const plan = committedPlan(input);
  const planned = plan ?? log.planned;
  const slots = plannedSlots(planned);
  const ids = new Set([...(planned?.samples ?? []), ...log.attempts.map(({ id }) => id)]);
  const attempts = pair(log, records, ids);
  for (const attempt of attempts) {
    const { id, epoch } = attempt;
    const slot = slots.get(slotKey(id, epoch)) ?? { id, epoch, isPlanned: !planned, attempts: [] };
    slots.set(slotKey(id, epoch), slot);
    slot.attempts.push(attempt);
  }
  for (const slot of slots.values()) {
    slot.attempts.sort((left, right) => left.attempt - right.attempt);
    const last = slot.attempts.findLast(({ logged }) => logged)?.attempt ?? 0;
    for (const attempt of slot.attempts) attempt.isSuperseded = attempt.attempt < last;
  }
  const isFinished =
    log.status === 'finished' && !log.cut && log.attempts.every(({ state }) => state !== 'running');
  const scorer = scorerOf(log, records);
  return {
    ...input,
    planFile: input.plan,
    plan,
    ranges: new Set(plan?.ranges.map(rangeKey)),
    ids,
    slots: [...slots.values()],
    attempts,
    scorer,
    isFinished,
  };
}

/** The score that this attempt's own record says it was given, whatever the log makes of it. */
export function sealedScore({ record, logged }: Attempt, { log, scorer }: Paired): number | null {
  if (!isSound(record)) return null;
  if (log.harness === 'range-studio') return record.fault === null ? runScore(record) : null;
  const given = scoreBy(record.account?.scores, scorer);
  if (given !== null) return given;
  // Inspect scores no sample that crashed, though its range is scored as it is taken down.
  return logged?.state === 'ended' && repeatsRun(log, scorer) ? runScore(record) : null;
}

/** What it would count for. Only where its record cannot say is that the log's word. */
export function scoreOf(attempt: Attempt, paired: Paired): number | null {
  const { record, logged } = attempt;
  if (!isSound(record) || logged?.state === 'running') return null;
  const { log, scorer } = paired;
  const claimed = scoreBy(logged?.scores, scorer);
  // A harness may score a sample that crashed. Whether that counts was its choice, made beforehand.
  if (record.fault !== null && claimed === null) return null;
  const sealed = sealedScore(attempt, paired);
  if (sealed !== null || log.harness === 'range-studio') return sealed;
  if (Object.hasOwn(record.account?.scores ?? {}, scorer ?? '')) return null;
  return claimed !== null && repeatsRun(log, scorer) ? runScore(record) : claimed;
}

/** The first attempt that was scored counts, so that no later try can replace a poor result. */
export function countedIn(slot: Slot, paired: Paired): Attempt | undefined {
  return slot.isPlanned ? slot.attempts.find((one) => scoreOf(one, paired) !== null) : undefined;
}

const MAX_QUOTED = 80;

export const quoted = (text: string): string =>
  JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text);

export const scoreText = (score: number | null): string =>
  score === null ? 'no score' : String(Number(score.toPrecision(10)));

type Place = Pick<Attempt, 'id' | 'epoch'> & { attempt?: number };

export function placeText({ id, epoch, attempt = 1 }: Place): string {
  return `sample ${quoted(id)}, epoch ${epoch}${attempt > 1 ? `, attempt ${attempt}` : ''}`;
}

/** A problem with one sample or attempt. `what` follows its name. */
export function problemAt(place: Place, kind: EvalProblemKind, what: string): EvalProblem {
  const detail = `S${placeText(place).slice(1)}: ${what.replace(/\.$/, '')}.`;
  return { kind, detail, sample: place.id, epoch: place.epoch, attempt: place.attempt };
}
