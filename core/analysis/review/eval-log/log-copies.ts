/** Inspect writes each score in up to four places, and its viewer shows the copies. They must agree. */
import type { LoggedAttempt } from '../../../format/eval/log.ts';
import { type Fields, fieldsOf, itemsOf, type SampleKey, textOf } from './log-json.ts';
import { scoreNumbers } from './sample-account.ts';

const ROUNDING = 1e-9;

type Scores = LoggedAttempt['scores'];

function areSame(one: Scores = {}, other: Scores = {}): boolean {
  const names = Object.keys(one);
  return (
    names.length === Object.keys(other).length &&
    names.every((name) => Object.is(one[name], other[name]))
  );
}

export const nameOf = ({ id, epoch }: SampleKey): string =>
  `sample ${JSON.stringify(id)}, epoch ${epoch}`;

export function* scoreEventFaults(sample: Fields, key: SampleKey): Generator<string, void> {
  const shown = new Map<string, unknown>();
  for (const { event, scorer, score, intermediate } of itemsOf(sample.events).map(fieldsOf))
    if (event === 'score' && !intermediate) shown.set(textOf(scorer), score);
  for (const [scorer, score] of Object.entries(fieldsOf(sample.scores))) {
    const [stated, inEvent] = [score, shown.get(scorer) ?? score].map((it) => scoreNumbers({ it }));
    if (!areSame(stated, inEvent))
      yield `The transcript of ${nameOf(key)} shows another score for ${scorer} than the sample has.`;
  }
}

/** Both are by `nameOf`. A log that was cut may have lost either half of a pair. */
export function* summaryFaults(
  samples: Map<string, LoggedAttempt>,
  summaries: Map<string, LoggedAttempt>,
  isWhole: boolean,
): Generator<string, void> {
  for (const [name, listed] of summaries) {
    const held = samples.get(name);
    if (!held) {
      if (isWhole) yield `The log's list of samples shows ${name}, which the log does not hold.`;
    } else if (held.state !== listed.state || !areSame(held.scores, listed.scores))
      yield `The log's list of samples shows another result for ${name} than the sample has.`;
  }
  for (const name of isWhole ? samples.keys() : [])
    if (!summaries.has(name)) yield `The log's list of samples leaves out ${name}.`;
}

const meanOf = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;
const isClose = (stated: number, given: number): boolean =>
  Math.abs(stated - given) <= ROUNDING * Math.max(1, Math.abs(given));

/** Of the means over each sample's epochs, and of those that the log states beside its headline. */
export function* meanFaults(
  samples: Iterable<LoggedAttempt>,
  reductions: unknown,
  otherMeans: [scorer: string, mean: number][],
): Generator<string, void> {
  const epochs = new Map<string, LoggedAttempt[]>();
  for (const sample of samples) {
    if (!epochs.has(sample.id)) epochs.set(sample.id, []);
    epochs.get(sample.id)?.push(sample);
  }
  const meanAt = (id: string, name: string): number =>
    meanOf((epochs.get(id) ?? []).flatMap(({ scores }) => scores[name] ?? []));
  for (const { scorer, reducer, samples: reduced } of itemsOf(reductions).map(fieldsOf)) {
    if ((reducer ?? 'mean') !== 'mean') continue;
    for (const score of itemsOf(reduced).map(fieldsOf)) {
      const id = String(score.sample_id);
      for (const [name, stated] of Object.entries(scoreNumbers({ [textOf(scorer)]: score })))
        if (stated !== null && !isClose(stated, meanAt(id, name)))
          yield `The log's ${name} over the epochs of sample ${JSON.stringify(id)} is not their mean.`;
    }
  }
  for (const [name, stated] of otherMeans) {
    const means = [...epochs.keys()].map((id) => meanAt(id, name));
    if (!isClose(stated, meanOf(means.filter((mean) => !Number.isNaN(mean)))))
      yield `The log's mean of ${name}, ${stated}, is not what its samples give.`;
  }
}
