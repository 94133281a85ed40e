import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stageReporter } from '../../core/runtime/event-log.ts';
import { emptyRun, foldRun, guestStatesOf, trafficRates } from './fold.ts';
import { LONGEST_LOG_LINE, MOST_LOG_LINES, mergeLogs } from './log-text.ts';
import { layOutWaterfall } from './waterfall.ts';

const status = (wall, value) => ({ type: 'status', wall, status: value });
const stage = (wall, name, value, fields = {}) => ({
  type: 'stage',
  wall,
  stage: name,
  status: value,
  fields,
});
const log = (text, name = 'web', wall = 1) => ({ type: 'log', source: 'recipe', name, text, wall });
const fold = (...events) => events.reduce(foldRun, emptyRun);
const linesOf = (state, query = '') => mergeLogs(state.logs, query).map(({ text }) => text);

test('a guest that a build stops to capture has not failed, unlike one that stops by itself', () => {
  const exited = (guest) => ({ type: 'guest', wall: 2, guest, state: 'exited' });
  const { guests } = fold(
    stage(1, 'capture', 'start', { guest: 'web' }),
    exited('web'),
    exited('db'),
  );
  expect(guestStatesOf(guests)).toEqual({ web: 'removed', db: 'exited' });
});

describe('stages', () => {
  const [web, db] = [
    { guest: 'web', recipe: 'ssh' },
    { guest: 'db', recipe: 'ssh' },
  ];
  const events = [
    status(0, 'building'),
    stage(0, 'recipe', 'start', web),
    stage(1, 'recipe', 'start', db),
    stage(2, 'recipe', 'ok', web),
    stage(2, 'recipe', 'start', web),
    stage(3, 'recipe', 'fail', { ...db, error: 'exit 3' }),
  ];

  test('each end closes its own start, even when a recipe repeats', () => {
    expect(fold(...events).spans).toMatchObject([
      { start: 0, end: 2, outcome: 'ok' },
      { start: 1, end: 3, outcome: 'fail', fields: { error: 'exit 3' } },
      { start: 2, outcome: 'running' },
    ]);
  });

  test('stages that a cancel ended are not shown as failed', () => {
    const outcomes = (end) => fold(...events, status(4, end)).spans.map(({ outcome }) => outcome);
    expect(outcomes('cancelled')).toEqual(['ok', 'interrupted', 'interrupted']);
    expect(outcomes('failed')).toEqual(['ok', 'fail', 'interrupted']);
  });

  test("a recipe that another's failure stopped is not shown as failed", async () => {
    const told = [];
    const reporter = stageReporter(AbortSignal.abort(), (one) => told.push({ ...one, wall: 1 }));
    await Promise.allSettled([
      reporter.stage('recipe', db, () => Promise.reject(new Error('exit 3'))),
      reporter.stage('recipe', web, async () => reporter.signal.throwIfAborted()),
    ]);
    const { spans } = fold(...told, status(2, 'kept'));
    expect(spans.map(({ outcome }) => outcome)).toEqual(['fail', 'interrupted']);
  });

  test("the waterfall keeps a guest's stages together, and each phase on its own scale", () => {
    const { spans } = fold(...events, status(3, 'booting'), stage(3, 'wiring', 'start'));
    const [build, boot] = layOutWaterfall(spans, 4);
    expect(
      build.rows.map(({ span, leads, offset, width }) => [span.fields.guest, leads, offset, width]),
    ).toEqual([
      ['web', true, 0, 0.5],
      ['web', false, 0.5, 0.5],
      ['db', true, 0.25, 0.5],
    ]);
    expect(boot).toMatchObject({ phase: 'boot', seconds: 1, rows: [{ offset: 0, width: 1 }] });
  });

  test('a run whose owner died shows nothing as still going', () => {
    const state = fold(
      ...events,
      { type: 'guest', wall: 4, guest: 'web', kind: 'container', state: 'ready' },
      { type: 'terminal', wall: 5, session: 'web', guest: 'web', open: true },
      status(9000, 'reaped'),
    );
    expect(state.spans[2]).toMatchObject({ outcome: 'interrupted', end: 5 });
    expect(guestStatesOf(state.guests)).toEqual({ web: 'removed' });
    expect(state.terminals).toMatchObject([{ open: false }]);
  });

  test('folding changes no earlier state, and skips events from a later version', () => {
    const before = fold(...events.slice(0, 3), log('a'));
    const copy = structuredClone(before);
    [...events.slice(3), log('b\n'), status(9, 'failed')].reduce(foldRun, before);
    expect(before).toEqual(copy);
    expect(foldRun(before, { type: 'yet-to-come', wall: 0 })).toEqual(before);
  });
});

test('traffic adds up, and its rate falls to nothing when a segment goes quiet', () => {
  const sample = (wall, packets) => ({
    type: 'traffic',
    wall,
    segment: 'constructor',
    packets,
    bytes: 100,
  });
  const { traffic } = fold(sample(1, 50), sample(100, 4), sample(101, 6));
  expect(traffic.get('constructor')).toMatchObject({
    packets: 60,
    bytes: 300,
    recent: { length: 2 },
  });
  expect(Object.values(trafficRates(traffic, 101.5))).toEqual([5]);
  expect(Object.values(trafficRates(traffic, 104))).toEqual([0]);
});

describe('logs', () => {
  test('read the same wherever the output was cut', async () => {
    const output = '[\x1b[0;32m OK \x1b[0m] up\r\n10%\r100%\n\x1b]0;title\x07\n\u202eend';
    const cuts = fc
      .uniqueArray(fc.nat(output.length))
      .map((all) => [0, ...all.sort((a, b) => a - b)]);
    await fc.assert(
      fc.property(cuts, (starts) => {
        const pieces = starts.map((start, index) => log(output.slice(start, starts[index + 1])));
        expect(linesOf(fold(...pieces))).toEqual(['[ OK ] up', '100%', '', 'end']);
      }),
      { seed: 1 },
    );
  });

  test('merge by time, and are searched as plain text in any case', () => {
    const state = fold(
      log('A.* 1\n', 'web', 1),
      log('a.* 2\nab\n', 'db', 2),
      log('a.* 3', 'web', 3),
    );
    expect(linesOf(state, 'a.*')).toEqual(['A.* 1', 'a.* 2', 'a.* 3']);
  });

  test('keep only the end of a flood', () => {
    const state = fold(log('line\n'.repeat(MOST_LOG_LINES + 7)), log(`${'x'.repeat(1e6)}!`));
    expect(state.logs[0]).toMatchObject({ dropped: 7, lines: { length: MOST_LOG_LINES } });
    expect(linesOf(state).at(-1)).toBe(`…${'x'.repeat(LONGEST_LOG_LINE - 1)}!`);
  });
});
