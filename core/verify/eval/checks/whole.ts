/** Every planned sample is here, once, with every attempt that was made at it. */
import { formatCount } from '../../../base/quantities.ts';
import { type Paired, problemAt, type Slot, sealsKey } from '../attempts.ts';
import type { EvalProblem } from '../problems.ts';

const ENDINGS = {
  running: 'It is still running, or was cut off',
  finished: 'Its log has samples that never ended',
  cancelled: 'It was stopped before its end',
  crashed: 'It crashed before its end',
};

export function checkFinished({ isFinished, log }: Paired): EvalProblem[] {
  if (isFinished) return [];
  const why = log.cut ? `Its log cannot be read to its end: ${log.cut}` : ENDINGS[log.status];
  return [{ kind: 'unfinished', detail: `${why.replace(/\.$/, '')}.` }];
}

function checkSlot(slot: Slot, { isFinished }: Paired): EvalProblem | undefined {
  const logged = slot.attempts.filter((one) => one.logged);
  if (!slot.isPlanned)
    return logged.length > 0 ? problemAt(slot, 'sample-extra', 'it was not planned') : undefined;
  if (logged.length === 0 && isFinished)
    return problemAt(slot, 'sample-missing', 'it was planned, and is not in the log');
  const numbers = new Set(slot.attempts.map(({ attempt }) => attempt));
  if (numbers.size < slot.attempts.length)
    return problemAt(slot, 'sample-extra', 'one attempt at it is here more than once');
  const gone = slot.attempts.findIndex(({ attempt }, at) => attempt !== at + 1);
  if (gone < 0 || !isFinished) return undefined;
  const what = `attempt ${gone + 1} is gone, though a later one is here`;
  return problemAt(slot, 'attempt-missing', what);
}

export function checkSamples(paired: Paired): EvalProblem[] {
  return paired.slots.flatMap((slot) => checkSlot(slot, paired) ?? []);
}

/** Attempts are numbered as they start, so one that was removed without a trace leaves a hole. */
export function checkOrder({ attempts, isFinished, plan }: Paired): EvalProblem[] {
  if (!plan || !isFinished) return [];
  const orders = attempts.map(({ record, logged }) => record?.place?.order ?? logged?.order);
  const known = [...new Set(orders)].filter((one) => one !== undefined).sort((a, b) => a - b);
  const unnumbered = orders.filter((one) => one === undefined).length;
  const holes = (known.at(-1) ?? 0) - known.length - unnumbered;
  if (holes <= 0) return [];
  const first = known.findIndex((order, at) => order !== at + 1) + 1;
  const detail = `Of the attempts that were started, ${formatCount(holes, 'is', 'are')} gone: the order has a hole at number ${first}.`;
  return [{ kind: 'attempt-missing', detail }];
}

/** Without a plan, one good record could otherwise stand for every epoch of its sample. */
export function checkNoCopies({ attempts }: Paired): EvalProblem[] {
  const seen = new Set<string>();
  return attempts.flatMap((attempt) => {
    const seals = sealsKey(attempt.record?.seals ?? {});
    const isCopy = seals !== '' && !attempt.record?.place && seen.has(seals);
    seen.add(seals);
    return isCopy ? problemAt(attempt, 'sample-swapped', "its record is another sample's too") : [];
  });
}
