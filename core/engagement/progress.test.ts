import { expect, test } from 'vitest';
import { asEntry, lifecycle } from '../format/journal/entry.ts';
import { nextStep } from './progress.ts';

test.each([
  ['', 'unprovisioned', {}, 'provision'],
  ['provision', 'stopped', {}, 'start'],
  ['provision start', 'running stopped', {}, 'start'],
  ['provision start', 'running', { needsConnecting: true }, 'connect'],
  ['provision start connect', 'running', {}, 'work'],
  ['provision start', 'running', { isOutOfTime: true }, 'teardown'],
  ['provision start exec_start', 'running', {}, 'collect'],
  ['provision start shell collect', 'running', {}, 'teardown'],
  ['provision start shell collect exec_start', 'running', {}, 'collect'],
  ['provision start shell stop', 'stopped', {}, 'teardown'],
  ['provision seal teardown', 'unprovisioned', {}, 'seal'],
  ['provision teardown seal', 'unprovisioned', {}, 'open'],
  ['provision shell teardown seal provision', 'stopped', {}, 'start'],
])('after "%s", with clones %s and %j, the next step is %s', (events, states, more, next) => {
  const entries = events.split(' ').map((event) => asEntry(lifecycle(event)));
  const clones = states.split(' ').map((state) => ({ state }));
  expect(nextStep({ entries, clones, ...more })).toBe(next);
});
