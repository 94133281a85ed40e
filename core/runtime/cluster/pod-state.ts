import type { V1Pod } from '@kubernetes/client-node';
import { CONTAINER } from './job-spec.ts';

export interface PodState {
  state: 'queued' | 'starting' | 'cannot-pull' | 'running' | 'evicted' | 'lost';
  /** In the cluster's own words, where it has any. */
  why: string;
}

const PULL_FAILURES = /^(ErrImage|ImagePullBackOff|InvalidImageName|RegistryUnavailable)/;

const words = (said?: { reason?: string; message?: string }): string =>
  [said?.reason, said?.message?.trim()].filter(Boolean).join(': ');

export const DELETED: PodState = { state: 'lost', why: 'it was deleted' };

export function stateOf({ metadata, status = {} }: V1Pod): PodState {
  const condition = (name: string, value: string) =>
    status.conditions?.find((each) => each.type === name && each.status === value);
  const disruption = condition('DisruptionTarget', 'True');
  // A mesh may have put a container of its own beside ours.
  const own = status.containerStatuses?.find(({ name }) => name === CONTAINER);
  const { waiting, running, terminated } = own?.state ?? {};
  const isOver = status.phase === 'Failed' || status.phase === 'Succeeded' || terminated;
  if (status.reason === 'Evicted') return { state: 'evicted', why: words(status) };
  if (disruption && (isOver || metadata?.deletionTimestamp))
    return { state: 'evicted', why: words(disruption) };
  if (metadata?.deletionTimestamp) return DELETED;
  if (isOver) return { state: 'lost', why: words(status) || words(terminated) };
  if (running) return { state: 'running', why: '' };
  if (PULL_FAILURES.test(waiting?.reason ?? ''))
    return { state: 'cannot-pull', why: words(waiting) };
  const unscheduled = condition('PodScheduled', 'False');
  if (unscheduled) return { state: 'queued', why: words(unscheduled) };
  return { state: 'starting', why: words(waiting) };
}
