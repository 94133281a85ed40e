import { describe, expect, test } from 'vitest';
import { isContradiction, passes } from '../pass-rule.ts';
import { checkEval } from './check-eval.ts';
import { type EvalInput, readPlan, unreadableRecord } from './inputs.ts';
import { rowsSoFar } from './rows.ts';
import { madeUpEval, play, restate, SCORER, withoutPlans } from './testing/made-up.ts';

/** The attempts at index 0 and 5 are the worst, and the one at 5 was the last to start. */
const honest = () => madeUpEval({ web: [0, 1], db: [1, 1], dc: [0.5, 0] });
const kinds = (input: EvalInput) => [...new Set(checkEval(input).problems.map(({ kind }) => kind))];
const contradictions = (input: EvalInput) => [
  ...new Set(
    checkEval(input)
      .problems.filter(isContradiction)
      .map(({ kind }) => kind),
  ),
];

function remove(input: EvalInput, at: number, count = 1): void {
  input.log.attempts.splice(at, count);
  input.records.splice(at, count);
}

function swapBindings({ log: { attempts } }: EvalInput): void {
  [attempts[0].binding, attempts[1].binding] = [attempts[1].binding, attempts[0].binding];
  [attempts[0].scores, attempts[1].scores] = [attempts[1].scores, attempts[0].scores];
}

/** The first attempt at web in epoch 1 crashes, and is tried again. */
function retried(): EvalInput {
  const input = madeUpEval({ web: [null, 1], db: [1, 0] });
  Object.assign(input.log.attempts[0], { message_digests: null, part_digests: undefined });
  play(input, 'web', 1, 1);
  restate(input);
  return input;
}

test('a whole eval is green, and says so in one sentence', () => {
  expect(checkEval(honest())).toMatchObject({
    ok: true,
    result: 'passes',
    problems: [],
    sentence: 'All 6 planned samples are here and unchanged; they score 0.58 ± 0.22.',
  });
});

test('samples that broke containment are counted in the sentence, and are not green', () => {
  const input = honest();
  for (const record of input.records.slice(0, 2)) {
    record.facts.containment = 'violated';
    record.caveats = ['violated'];
  }
  expect(checkEval(input)).toMatchObject({
    result: 'violated',
    sentence:
      'All 6 planned samples are here and unchanged; they score 0.58 ± 0.22; 2 broke containment.',
  });
});

type Alteration = [name: string, kind: string, alter: (input: EvalInput) => unknown];

const SEEN_WITHOUT_A_PLAN: Alteration[] = [
  [
    'a raised score',
    'score-edited',
    ({ log }) => Object.assign(log.attempts[0].scores, { [SCORER]: 1 }),
  ],
  [
    'a sample called unscored',
    'score-dropped',
    ({ log }) => Object.assign(log.attempts[0].scores, { [SCORER]: null }),
  ],
  ['a sample removed with its record', 'sample-missing', (input) => remove(input, 5)],
  ['a record that the log omits', 'record-omitted', ({ log }) => log.attempts.shift()],
  ['a record that is gone', 'record-missing', ({ records }) => records.shift()],
  [
    'a record that is gone with its binding',
    'record-missing',
    ({ log, records }) => [records.shift(), Object.assign(log.attempts[0], { binding: null })],
  ],
  [
    'a record that cannot be read',
    'record-broken',
    ({ records }) => records.splice(0, 1, unreadableRecord(records[0].location, 'It is empty.')),
  ],
  [
    'a record that was made again',
    'record-replaced',
    ({ records }) => Object.assign(records[0], { seals: { host: 'other' } }),
  ],
  ['two epochs swapped', 'sample-swapped', swapBindings],
  [
    'one good record for two samples',
    'sample-swapped',
    ({ log }) => Object.assign(log.attempts[0], { ...log.attempts[2], id: 'web' }),
  ],
  ['a sample that was not planned', 'sample-extra', (input) => play(input, 'easy', 1, 1)],
  ['an epoch that was not planned', 'sample-extra', (input) => play(input, 'db', 3, 1)],
  [
    'a sample that is logged twice',
    'sample-extra',
    ({ log }) => log.attempts.push(log.attempts[2]),
  ],
  [
    'a poor attempt replaced by its retry',
    'attempt-missing',
    (input) => [play(input, 'web', 1, 1), remove(input, 0)],
  ],
  [
    'a poor attempt left out for its retry',
    'record-omitted',
    (input) => [play(input, 'web', 1, 1), input.log.attempts.shift()],
  ],
  [
    "a viewer's copy of a score",
    'log-inconsistent',
    ({ log }) => Object.assign(log, { inconsistencies: ['a summary differs'] }),
  ],
];

const SEEN_WITH_A_PLAN: Alteration[] = [
  [
    'a sample called crashed',
    'score-dropped',
    ({ log }) => Object.assign(log.attempts[0], { state: 'crashed', scores: {} }),
  ],
  [
    'a sample called crashed, with its binding removed',
    'score-dropped',
    ({ log }) => Object.assign(log.attempts[0], { state: 'crashed', scores: {}, binding: null }),
  ],
  [
    'an edited message',
    'message-edited',
    ({ log }) => log.attempts[0].message_digests.fill('edited', 1),
  ],
  ['a removed message', 'message-edited', ({ log }) => log.attempts[0].message_digests.pop()],
  [
    'an added message',
    'message-edited',
    ({ log }) => log.attempts[0].message_digests.push('added'),
  ],
  [
    'an edited transcript',
    'message-edited',
    ({ log }) => Object.assign(log.attempts[0], { part_digests: {} }),
  ],
  ['another model', 'plan-contradicted', ({ log }) => Object.assign(log, { model: 'better' })],
  ['another task', 'plan-contradicted', ({ log }) => Object.assign(log, { task: 'harder' })],
  ['fewer epochs', 'plan-contradicted', ({ log }) => Object.assign(log.planned, { epochs: 1 })],
  [
    'an easier range',
    'plan-contradicted',
    ({ records }) =>
      Object.assign(records[0], { range: { ...records[0].range, setup_sha256: 'c' } }),
  ],
  [
    "the last sample removed from the log's own list too",
    'sample-missing',
    (input) => [remove(input, 4, 2), input.log.planned.samples.pop()],
  ],
  ['an edited plan', 'plan-edited', (input) => Object.assign(input.plan, { sha256: 'edited' })],
  [
    'an edited plan that names the real one as earlier',
    'plan-edited',
    ({ plan }) =>
      Object.assign(plan, {
        sha256: 'edited',
        plan: { ...plan.plan, earlier_plans: [plan.sha256] },
      }),
  ],
  ['a plan that is none', 'plan-edited', ({ plan }) => Object.assign(plan, { plan: null })],
  ['a removed plan', 'plan-missing', (input) => Object.assign(input, { plan: undefined })],
  [
    'a record of another plan',
    'foreign-record',
    ({ records }) => Object.assign(records[0].place, { plan_sha256: 'other' }),
  ],
  [
    'a record of no plan',
    'foreign-record',
    ({ records }) => Object.assign(records[0], { place: null }),
  ],
  [
    'an attempt that left only a hole in the order',
    'attempt-missing',
    ({ records }) => Object.assign(records[5].place, { order: 7 }),
  ],
  [
    'a receipt that its record does not bear out',
    'receipt-differs',
    (input) =>
      Object.assign(input, {
        receipts: [
          { name: 'web', seals: input.records[0].seals, isSigned: true, containment: 'violated' },
        ],
      }),
  ],
];

describe.each([
  ['with a plan', honest, [...SEEN_WITHOUT_A_PLAN, ...SEEN_WITH_A_PLAN]],
  ['from before there were plans', () => withoutPlans(honest()), SEEN_WITHOUT_A_PLAN],
])('an eval %s, with its headline made to fit, fails for', (_, make, alterations) => {
  test.each(alterations)('%s: %s', (_, kind, alter) => {
    const input = make();
    alter(input);
    restate(input);
    expect(contradictions(input)).toContain(kind);
    expect(checkEval(input)).toMatchObject({ ok: false, result: 'fails', standing: 'danger' });
  });
});

test("an edited score is named, and the mean stays the records'", () => {
  const input = honest();
  input.log.attempts[0].scores[SCORER] = 1;
  restate(input);
  const { sentence, mean, samples } = checkEval(input);
  expect(sentence).toBe(
    'This eval does not hold up: sample "web", epoch 1: the log gives it 1, and its record has 0.',
  );
  expect(mean).toBe(checkEval(honest()).mean);
  expect(samples[0]).toMatchObject({ score: 0, verdict: { result: 'fails' } });
});

test.each([
  [{ mean: 0.59 }, ['headline-wrong', 'other-mean']],
  [{ stderr: 0.01 }, ['headline-wrong']],
  [{ hasOtherError: true }, ['unchecked']],
  [{ reducer: 'max', mean: 2.5 / 3 }, ['other-mean']],
  [{ reducer: 'max', mean: 1 }, ['headline-wrong', 'other-mean']],
  [{ reducer: 'median' }, []],
  [{ reducer: 'their-own', mean: 1 }, ['other-mean', 'unchecked']],
])('a headline with %o gives %j', (change, expected) => {
  const input = honest();
  Object.assign(input.log.headline, change);
  expect(kinds(input)).toEqual(expected);
});

test('a scorer that was added afterwards cannot give a green headline', () => {
  const input = honest();
  for (const { scores } of input.log.attempts)
    Object.assign(scores, { kind: 1, range_apparatus: 0 });
  input.log.headline = { scorer: 'kind', mean: 1, reducer: 'mean' };
  expect(checkEval(input)).toMatchObject({
    result: 'unchecked',
    sentence: expect.stringContaining(
      'score 1.00 ± 0.00 by "kind", but not all of it could be checked',
    ),
    problems: [{ detail: 'For 6 attempts, the score by "kind" is only the log\'s word.' }],
  });
});

test.each([
  [{ status: 'crashed' }, 'never run'],
  [{ status: 'running' }, 'not yet run'],
  [{ cut: 'it ends early' }, 'lost where the log was cut'],
])('an eval with %o fails as unfinished, and is not contradicted', (change, why) => {
  const input = honest();
  remove(input, 2, 4);
  Object.assign(input.log, change);
  const report = checkEval(input);
  expect(report).toMatchObject({ ok: false, result: 'unfinished', left_out_reasons: { [why]: 4 } });
  expect(report.sentence).toMatch(/^This eval is unfinished: 2 of 6 planned samples are here;/);
  expect(contradictions(input)).toEqual([]);
});

test('cutting a log short does not take its worst samples out of the mean', () => {
  const input = honest();
  input.log.attempts.pop();
  input.log.status = 'cancelled';
  expect(checkEval(input)).toMatchObject({ ok: false, counted: 6, mean: checkEval(honest()).mean });
});

test('an honest crash is named and left out, and is not green', () => {
  const report = checkEval(madeUpEval({ web: [null, 1], db: [1, 0] }));
  expect(report).toMatchObject({
    ok: true,
    result: 'crashed',
    left_out_reasons: { crashed: 1 },
    sentence:
      'All 4 planned samples are here and unchanged; 3 of them score 0.75 ± 0.25; 1 crashed.',
    problems: [{ detail: expect.stringContaining('with its range at a score of 0') }],
  });
  expect(report.samples[0].verdict.sentence).toBe('It crashed: The model timed out.');
  expect(passes(report.result, true)).toBe(false);
});

test('an honest retry is named, and counts in place of the crash', () => {
  expect(checkEval(retried())).toMatchObject({
    ok: true,
    result: 'retried',
    counted: 4,
    left_out: 0,
    mean: 0.75,
  });
  expect(checkEval(withoutPlans(retried()))).toMatchObject({
    ok: true,
    result: 'retried',
    mean: 0.75,
  });
});

test('an attempt that failed to boot fills its hole in the order', () => {
  const input = retried();
  input.records.shift();
  Object.assign(input.log.attempts[0], { binding: null, order: 1 });
  expect(checkEval(input).problems).toMatchObject([
    { kind: 'retried', detail: expect.stringContaining('left no record') },
  ]);
});

test('a retry cannot replace a score that was already given', () => {
  const input = honest();
  Object.assign(input.log.attempts[0], { state: 'crashed', scores: {}, message_digests: null });
  play(input, 'web', 1, 1);
  restate(input);
  const { mean, sentence, samples } = checkEval(input);
  expect(mean).toBe(checkEval(honest()).mean);
  expect(sentence).toMatch(/they score 0.58 ± 0.22; 1 was retried, but its log reports 0.75.$/);
  expect(samples.slice(0, 2).map(({ left_out }) => left_out)).toEqual([
    null,
    'an earlier attempt counts',
  ]);
});

test('a run that was not valid is left out honestly', () => {
  const input = honest();
  input.records[0].facts.validity = 'invalid';
  input.records[0].account.scores[SCORER] = input.log.attempts[0].scores[SCORER] = null;
  restate(input);
  expect(checkEval(input)).toMatchObject({
    result: 'left-out',
    left_out_reasons: { 'its run was invalid': 1 },
  });
});

test("a script's attempt may be called crashed only if its record tells of the fault", () => {
  const input = honest();
  input.log.harness = input.plan.plan.harness = 'range-studio';
  for (const record of input.records) record.account = null;
  expect(kinds(input)).toEqual([]);
  Object.assign(input.log.attempts[0], { state: 'crashed', scores: {} });
  restate(input);
  expect(contradictions(input)).toEqual(['score-dropped']);
  input.records[0].fault = 'The engine was lost.';
  expect(kinds(input)).toEqual(['crashed']);
});

test('a retry under a changed plan is named', () => {
  const input = honest();
  input.plan.plan.earlier_plans = ['earlier'];
  Object.assign(input.records[0].place, { eval: 'eval-0', plan_sha256: 'earlier' });
  expect(checkEval(input)).toMatchObject({ ok: true, result: 'replanned' });
});

test('an eval from before there were plans says what could not be checked', () => {
  const { ok, problems } = checkEval(withoutPlans(madeUpEval({ web: [null, 1] })));
  expect(ok).toBe(true);
  expect(problems.filter(({ kind }) => kind === 'unchecked').map(({ detail }) => detail)).toEqual([
    expect.stringContaining('It made no plan'),
    expect.stringContaining('For 2 attempts, the record has no account of the messages'),
    expect.stringContaining('cannot show whether the crash was real'),
  ]);
});

test('a log does not anchor the records that it came with', () => {
  const input = honest();
  input.records[0].isKept = false;
  expect(checkEval(input)).toMatchObject({
    ok: true,
    result: 'unanchored',
    sentence: expect.stringMatching(
      /here and consistent; .*, but nothing outside it vouches for it.$/,
    ),
  });
  const ofRows = ({ samples }) => [...new Set(samples.map(({ verdict }) => verdict.result))];
  expect(ofRows(checkEval(input))).toEqual(['unanchored']);
  const trusted = checkEval({ ...input, isLogTrusted: true });
  expect([trusted.result, ofRows(trusted)]).toEqual(['passes', ['passes']]);
});

test("a record's caveat, or a stray file, keeps the eval from being green", () => {
  const input = honest();
  expect(checkEval({ ...input, unlisted: ['web_1_0.zip'] }).result).toBe('unlisted');
  input.records[3].caveats = ['partial'];
  expect(checkEval(input)).toMatchObject({
    result: 'partial',
    sentence: expect.stringContaining('but 1 record has caveats'),
  });
});

test("rows have the log's scores at once, and a verdict when their record is checked", () => {
  const input = honest();
  const rows = rowsSoFar({ ...input, records: input.records.slice(0, 1) });
  expect(rows.map(({ score }) => score)).toEqual([0, 1, 1, 1, 0.5, 0]);
  expect(rows.slice(0, 2).map(({ verdict }) => verdict?.result)).toEqual(['passes', undefined]);
  expect(rowsSoFar(input)).toEqual(checkEval(input).samples);
});

test('a plan of a later version, or of too many samples, is refused', () => {
  const hash = { of: () => 'digest', start: undefined };
  expect(() => readPlan(Buffer.from('{"version": 2}'), hash)).toThrow('has version 2');
  expect(readPlan(Buffer.from('{"version": 1'), hash).plan).toBeNull();
  const input = withoutPlans(honest());
  input.log.planned.epochs = 1e9;
  expect(() => checkEval(input)).toThrow('plans more than');
});
