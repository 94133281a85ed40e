import { expect, test } from 'vitest';
import { stateOf } from './pod-state.ts';

const container = (state) => ({
  containerStatuses: [
    { name: 'proxy', state: { running: {} } },
    { name: 'range', state },
  ],
});
const running = container({ running: {} });
const preempted = { type: 'DisruptionTarget', status: 'True', reason: 'PreemptionByScheduler' };
const unscheduled = { type: 'PodScheduled', status: 'False', message: '0/3 nodes are available' };
const deleting = { deletionTimestamp: new Date(0) };

test.each([
  ['starting', '', {}, {}],
  ['queued', '0/3 nodes are available', {}, { conditions: [unscheduled] }],
  ['starting', 'ContainerCreating', {}, container({ waiting: { reason: 'ContainerCreating' } })],
  ['cannot-pull', 'ImagePullBackOff', {}, container({ waiting: { reason: 'ImagePullBackOff' } })],
  ['running', '', {}, running],
  // A disruption can still be called off.
  ['running', '', {}, { ...running, conditions: [preempted] }],
  ['evicted', 'PreemptionByScheduler', deleting, { ...running, conditions: [preempted] }],
  ['evicted', 'Evicted: low on disk', {}, { reason: 'Evicted', message: 'low on disk ' }],
  ['lost', 'it was deleted', deleting, running],
  ['lost', 'OOMKilled', {}, container({ terminated: { reason: 'OOMKilled' } })],
  ['lost', 'OutOfmemory', {}, { phase: 'Failed', reason: 'OutOfmemory' }],
])('a pod is %s: "%s"', (state, why, metadata, status) => {
  expect(stateOf({ metadata, status })).toEqual({ state, why });
});
