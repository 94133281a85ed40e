/** What the header of Inspect's log says of the eval as a whole. */
import { z } from 'zod';
import type { EvalLog } from '../../../format/eval/log.ts';
import { MAX_PLANNED } from '../../../format/eval/plan.ts';
import { type Fields, fieldsOf, itemsOf, textOf } from './log-json.ts';

const STATUSES = {
  started: 'running',
  success: 'finished',
  cancelled: 'cancelled',
  error: 'crashed',
} as const;
const MEANS = /^(?:inspect_ai\/)?(?:mean|accuracy)$/;

const headerSchema = z.object({
  status: z.enum(['started', 'success', 'cancelled', 'error']).default('started'),
  eval: z.object({
    task_id: z.string().default(''),
    task: z.string(),
    model: z.string(),
    created: z.string(),
    dataset: z.object({ sample_ids: z.array(z.coerce.string()).max(MAX_PLANNED).nullish() }),
    config: z.object({
      epochs: z.int().min(1).max(MAX_PLANNED).nullish(),
      epochs_reducer: z.array(z.string()).nullish(),
    }),
  }),
});

/** With options, such as a conversion of its own, or as part of another, a metric may be anything. */
function plainValue(metric: unknown, name: RegExp): number | undefined {
  const { name: itsName, group, value, params } = fieldsOf(metric);
  const hasOptions = Object.keys(fieldsOf(params)).length > 0;
  const isPlain = name.test(textOf(itsName)) && !group && !hasOptions;
  return isPlain && typeof value === 'number' ? value : undefined;
}

/** The score that the log declares as its headline, or else its first, as Inspect chooses. */
function headlineScore(header: Fields): { score: Fields; metric: unknown } {
  const results = fieldsOf(header.results);
  const scores = itemsOf(results.scores).map(fieldsOf);
  const wanted = fieldsOf(results.headline ?? fieldsOf(header.eval).headline_metric);
  const declared = scores.find(
    ({ scorer, name, reducer, metrics }) =>
      (wanted.scorer ?? scorer) === scorer &&
      (wanted.score ?? name) === name &&
      (wanted.reducer ?? reducer) === reducer &&
      (!wanted.metric || textOf(wanted.metric) in fieldsOf(metrics)),
  );
  const score = declared ?? scores[0] ?? {};
  const metrics = fieldsOf(score.metrics);
  const named = declared && wanted.metric ? metrics[textOf(wanted.metric)] : undefined;
  return { score, metric: named ?? Object.values(metrics)[0] };
}

const scoreName = ({ scorer, name }: Fields): string =>
  scorer === name ? textOf(name) : `${textOf(scorer)}.${textOf(name)}`;

export interface LogHeader extends Omit<EvalLog, 'attempts' | 'cut'> {
  /** The one that the headline is of, even where that is no mean. */
  firstScorer: string;
  /** Each mean of the samples' means that it states, but for the headline. */
  otherMeans: [scorer: string, mean: number][];
  /** The type of the task's sandbox. Each sample may have its own instead. */
  sandbox: string;
}

export function readHeader(header: Fields): LogHeader {
  if (!header.eval) throw new Error('it ends too soon, or its beginning is damaged');
  const { status, eval: spec } = headerSchema.parse(header);
  const { score, metric } = headlineScore(header);
  const mean = plainValue(metric, MEANS);
  const stderr = plainValue(fieldsOf(score.metrics).stderr, /^(?:inspect_ai\/)?stderr$/);
  const errors = Object.entries(fieldsOf(score.metrics)).filter(([key, one]) =>
    /stderr/i.test(key + textOf(fieldsOf(one).name)),
  );
  const hasOtherError = errors.length > (stderr === undefined ? 0 : 1);
  const isUnreduced = spec.config.epochs_reducer?.length === 0;
  const reducerOf = (one: Fields): string => textOf(one.reducer) || (isUnreduced ? 'none' : 'mean');
  const reducer = reducerOf(score);
  const otherMeans: LogHeader['otherMeans'] = [];
  for (const one of itemsOf(fieldsOf(header.results).scores).map(fieldsOf)) {
    for (const other of reducerOf(one) === 'mean' ? Object.values(fieldsOf(one.metrics)) : []) {
      const value = other === metric ? undefined : plainValue(other, MEANS);
      if (value !== undefined) otherMeans.push([scoreName(one), value]);
    }
  }
  const samples = spec.dataset.sample_ids;
  return {
    id: spec.task_id,
    harness: 'inspect',
    task: spec.task,
    model: spec.model,
    created: spec.created,
    status: STATUSES[status],
    planned: samples ? { samples, epochs: spec.config.epochs ?? 1 } : null,
    headline:
      mean === undefined
        ? null
        : { scorer: scoreName(score), mean, reducer, stderr, hasOtherError },
    firstScorer: scoreName(score),
    otherMeans,
    sandbox: textOf(fieldsOf(fieldsOf(header.eval).sandbox).type),
  };
}
