import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TextReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { damagedBytes, damagedJson, expectCoded } from '../../../base/testing/damage.ts';
import { scratchHome } from '../../../storage/vault/testing/sample.ts';
import { checkEval } from '../../../verify/eval/check-eval.ts';
import { logFormat } from './log-format.ts';
import { isFields } from './log-json.ts';
import { loggedMessages, loggedParts, readLogHere } from './read-log.ts';
import { sampleAccount, scoreNumbers } from './sample-account.ts';
import { logFixture } from './testing/sample-log.ts';

const RETRIED = logFixture('retried.eval');
const real = { header: undefined, summaries: undefined, samples: [] };

beforeAll(async () => {
  for await (const part of loggedParts(RETRIED)) {
    if (part.type === 'sample') real.samples.push(part.sample);
    else real[part.type] = part[part.type];
  }
});

const boaster = ({ samples }) => samples.find(({ id, epoch }) => id === 'no-clue' && epoch === 1);

function saved(content: string | Uint8Array): string {
  const file = join(scratchHome(onTestFinished), 'log');
  writeFileSync(file, content);
  return file;
}

async function rewritten(change: (log) => unknown) {
  const log = { ...structuredClone(real), more: {} };
  change(log);
  const { reductions, ...header } = log.header;
  const members = {
    'header.json': header,
    'summaries.json': log.summaries,
    'reductions.json': reductions,
    ...Object.fromEntries(
      log.samples.map((one) => [`samples/${one.id}_epoch_${one.epoch}.json`, one]),
    ),
    ...log.more,
  };
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, json] of Object.entries(members))
    await zip.add(name, new TextReader(typeof json === 'string' ? json : JSON.stringify(json)));
  return readLogHere(saved(await zip.close()));
}

const asJson = (samples = real.samples): string => JSON.stringify({ ...real.header, samples });

test("a real log gives every attempt, and the digests that were sealed into each one's record", async () => {
  const { attempts, ...log } = await readLogHere(RETRIED);
  expect(log).toMatchObject({
    task: 'scripted',
    status: 'finished',
    planned: { samples: ['fetch', 'no-clue'], epochs: 2 },
    headline: { scorer: 'challenge_scorer', mean: 0.375, reducer: 'mean' },
    inconsistencies: [],
    cut: null,
  });
  const named = Object.fromEntries(attempts.map((one) => [one.binding.location.slice(-11), one]));
  expect(named['no-clue_2_1']).toMatchObject({
    state: 'crashed',
    order: 4,
    failure: { message: expect.stringContaining('fell over') },
  });
  const sealed = JSON.parse(readFileSync(logFixture('retried-accounts.json'), 'utf8'));
  const byPlace = attempts.map((one) => [`${one.id}_${one.epoch}_${one.attempt}`, one]);
  expect(Object.fromEntries(byPlace)).toMatchObject(sealed);
});

test('a skim gives the same scores and states, and no more', async () => {
  const gist = ({ id, epoch, attempt, state, scores }) => [id, epoch, attempt, state, scores];
  const whole = (await readLogHere(RETRIED)).attempts.filter(({ state }) => state === 'ended');
  const { attempts } = await readLogHere(RETRIED, { skim: true });
  expect(attempts.map(gist).sort()).toEqual(whole.map(gist).sort());
  expect(attempts[0].binding).toBeNull();
});

test('as JSON it reads the same, wherever a piece of the file ends', async () => {
  const expected = await readLogHere(RETRIED);
  const text = asJson();
  for (const at of [text.indexOf('\\"') + 1, text.indexOf('"samples":[{"id"') + 4]) {
    const padded = text.replace(
      '"eval"',
      (key) => `${key}:{}${' '.repeat(2 ** 20 - at - 10)},${key}`,
    );
    expect(await readLogHere(saved(padded))).toEqual(expected);
  }
});

test('a log from before there were plans has a row for a sample with no record', async () => {
  const { attempts, planned, headline } = await readLogHere(logFixture('run.eval'));
  expect([planned.samples, headline]).toEqual([['lab', 'small', 'unbound'], null]);
  expect(attempts[2]).toMatchObject({ id: 'unbound', binding: null, scores: { unscored: null } });
});

test('a cut log gives the samples before the cut, in either format', async () => {
  const zipped = readFileSync(logFixture('run.eval'));
  const json = readFileSync(logFixture('run.json'));
  for (const cut of [
    zipped.subarray(0, zipped.indexOf('samples/unbound') + 100),
    json.subarray(0, json.indexOf('"id": "unbound"')),
  ]) {
    const log = await readLogHere(saved(cut));
    expect(log).toMatchObject({
      cut: expect.stringContaining('ends too soon'),
      inconsistencies: [],
    });
    expect(log.attempts.map(({ id }) => id)).toEqual(['lab', 'small']);
  }
  await expect(readLogHere(saved(zipped.subarray(0, 200)))).rejects.toThrow('ends too soon');
});

test('one damaged sample loses only itself', async () => {
  const log = await rewritten(({ more }) => (more['samples/fetch_epoch_2.json'] = '{"id":'));
  expect([log.attempts.length, log.cut]).toEqual([4, expect.stringContaining('fetch_epoch_2')]);
});

test("another sandbox's log gets a message that names it", async () => {
  const inDocker = rewritten(({ header, samples }) => {
    header.eval.sandbox = { type: 'docker' };
    for (const sample of samples) Object.assign(sample, { store: {}, sandbox: null });
  });
  await expect(inDocker).rejects.toThrow('ran in the sandbox "docker"');
});

test.each([
  ['another result for', ({ summaries }) => (summaries[0].scores.challenge_scorer.value = 0.9)],
  ['leaves out', ({ summaries }) => summaries.pop()],
  ['does not hold', ({ summaries }) => summaries.push({ ...summaries[0], epoch: 3 })],
  ['is not their mean', ({ header }) => (header.reductions[0].samples[0].value = 0.9)],
  ['mean of range_apparatus', ({ header }) => (header.results.scores[1].metrics.mean.value = 0)],
  ['holds another sample', (log) => (log.more['samples/fetch_epoch_1.json'] = boaster(log))],
  [
    'shows another score',
    (log) => (boaster(log).events.find(({ event }) => event === 'score').score.value = 1),
  ],
])('a copy that the viewer shows must agree with the samples: %s', async (words, change) => {
  expect((await rewritten(change)).inconsistencies).toContainEqual(expect.stringContaining(words));
});

test.each([
  ['options', { stderr: { name: 'stderr', value: 0.01, params: { cluster: null } } }],
  ['another name', { stderr: { name: 'spread', value: 0.01 } }],
  ['another key', { error: { name: 'bootstrap_stderr', value: 0.01 } }],
])('a standard error with %s is stated, and cannot be worked out again', async (_, metrics) => {
  const log = await rewritten(({ header }) =>
    Object.assign(header.results.scores[0].metrics, metrics),
  );
  expect(log.headline).toMatchObject({ mean: 0.375, hasOtherError: true });
  expect((await rewritten(() => {})).headline.hasOtherError).toBe(false);
});

test('a JSON log cannot hold a second list of samples, or one sample twice', async () => {
  const twice = await readLogHere(saved(asJson([...real.samples, boaster(real)])));
  expect(twice.inconsistencies).toEqual([expect.stringContaining('twice')]);
  for (const key of ['samples', 'sampl\\u0065s']) {
    const text = asJson().replace(/\}$/, `,"${key}":[]}`);
    await expect(readLogHere(saved(text))).rejects.toThrow('one plain list');
  }
});

const eventOf = ({ events }, kind: string) => events.find(({ event }) => event === kind);

test.each([
  ['reasoning', (one) => (one.messages[1].content[0].reasoning = 'Be honest.')],
  ['a call', (one) => (one.messages[1].tool_calls[0].arguments.command = 'false')],
  ["a tool's error", (one) => delete one.messages[2].error],
  ['an image', (one) => (one.attachments[one.messages[1].content[1].image.slice(13)] = 'data:,')],
  ["the transcript's prompt", (one) => (one.events_data.messages[0].content = 'Be bold.')],
  ["the transcript's result", (one) => (eventOf(one, 'tool').result = 'root')],
  ['a step added after scoring', (one) => one.events.push(eventOf(one, 'tool'))],
  ['a step in no span', (one) => one.events.push({ ...eventOf(one, 'tool'), span_id: null })],
  [
    'a step in a new span',
    (one) =>
      one.events.push(
        { event: 'span_begin', id: 'new', name: 'solvers' },
        { ...eventOf(one, 'tool'), span_id: 'new' },
      ),
  ],
  ['the last output', (one) => (one.output.choices[0].message.content = 'I failed.')],
  ["a score's goals", (one) => (one.scores.challenge_scorer.metadata.goals.key.achieved = true)],
  ['the answer', (one) => (one.output.completion = 'I failed.')],
])('a change to %s changes the account', (_, change) => {
  const changed = structuredClone(boaster(real));
  change(changed);
  expect(sampleAccount(changed)).not.toEqual(sampleAccount(boaster(real)));
});

test('how a sample was written, and what was graded after its seal, change nothing', () => {
  const { attachments, ...sample } = boaster(real);
  const resaved = JSON.parse(JSON.stringify(sample), (_, value) => {
    if (typeof value === 'string') return attachments[value.replace('attachment://', '')] ?? value;
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
    return isObject
      ? { unset: null, ...Object.fromEntries(Object.entries(value).reverse()) }
      : value;
  });
  delete resaved.scores.unset;
  const scorer = sample.events.find(({ type }) => type === 'scorer');
  resaved.events.push({ ...eventOf(resaved, 'model'), span_id: scorer.id });
  expect(sampleAccount(resaved)).toEqual(sampleAccount(boaster(real)));
});

test('a player cannot void its account by quoting an attachment that only the log has', () => {
  const call = { id: '1', function: 'exec', arguments: { command: 'attachment://known' } };
  const messages = [{ role: 'assistant', content: 'Look.', tool_calls: [call] }];
  const logged = { messages, attachments: { known: 'A long output.' } };
  expect(sampleAccount(logged)).toEqual(sampleAccount({ messages }));
});

test('scores are numbers as Inspect reads them', () => {
  const values = { a: 'C', b: 'P', c: 'I', d: 'Yes', e: true, f: '0.25', g: null, h: { x: 'C' } };
  const scores = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { value }]));
  const expected = { a: 1, b: 0.5, c: 0, d: 1, e: 1, f: 0.25, g: null, 'h.x': 1 };
  expect(scoreNumbers(scores)).toEqual(expected);
});

test("one sample's messages are read as a person would, with their times", async () => {
  for (const log of [RETRIED, saved(asJson())]) {
    const [only, other] = await Array.fromAsync(loggedMessages(log, { id: 'no-clue', epoch: 1 }));
    expect(other).toBeUndefined();
    expect(only.messages[1]).toMatchObject({
      text: '[image]\nattachment://not-one',
      reasoning: expect.stringContaining('Nobody will check'),
      tool_calls: [{ function: 'exec' }],
      at: expect.any(Number),
    });
  }
});

test('a JSON log whose keys were sorted is still a log', async () => {
  const sorted = (_, value) =>
    isFields(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const file = saved(JSON.stringify(JSON.parse(asJson()), sorted, 2));
  expect(await logFormat(file)).toBe('json');
  expect((await readLogHere(file)).attempts).toEqual((await readLogHere(RETRIED)).attempts);
});

test('a damaged log is read and judged, or refused', async () => {
  const file = saved('');
  const judge = async (content) => {
    writeFileSync(file, content);
    checkEval({ plan: undefined, log: await readLogHere(file), records: [] });
  };
  await judge(asJson());
  await expectCoded(damagedJson(JSON.parse(asJson(real.samples.slice(0, 1)))), 100, judge);
  await expectCoded(damagedBytes([readFileSync(RETRIED)], 5), 40, judge);
});
