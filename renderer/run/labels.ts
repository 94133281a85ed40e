import type { GuestState } from '../../core/format/run/events.ts';
import type { RunStatus, RunSummary } from '../../core/format/run/state.ts';
import type { Look } from '../ui/index.ts';
import type { Phase, Span } from './fold.ts';

const statusLooks: Record<RunStatus, Look> = {
  preparing: { tone: 'busy', label: 'Preparing' },
  building: { tone: 'busy', label: 'Building' },
  queued: { tone: 'busy', label: 'Queued' },
  booting: { tone: 'busy', label: 'Booting' },
  running: { tone: 'ok', label: 'Running' },
  kept: { tone: 'warn', label: 'Kept up' },
  stopping: { tone: 'busy', label: 'Stopping' },
  finished: { tone: 'ok', label: 'Finished' },
  cancelled: { tone: 'neutral', label: 'Cancelled' },
  failed: { tone: 'danger', label: 'Failed' },
  reaped: { tone: 'warn', label: 'Reaped' },
};

export function statusLook({ status, mode }: Pick<RunSummary, 'status' | 'mode'>): Look {
  if (status === 'finished' && mode === 'build') return { tone: 'ok', label: 'Built' };
  return statusLooks[status];
}

export const guestLooks: Record<GuestState, Look> = {
  created: { tone: 'neutral', label: 'Created' },
  booting: { tone: 'busy', label: 'Booting' },
  ready: { tone: 'ok', label: 'Ready' },
  exited: { tone: 'danger', label: 'Exited' },
  removed: { tone: 'neutral', label: 'Removed' },
};

export const UNREACHABLE: Look = { tone: 'warn', label: 'Unreachable' };

export const phaseTitles: Record<Phase, string> = {
  prepare: 'Prepare',
  build: 'Build',
  boot: 'Boot',
  up: 'While up',
  stop: 'Stop',
};

export const outcomeLooks: Record<Span['outcome'], Look> = {
  running: { tone: 'busy', label: 'running' },
  ok: { tone: 'ok', label: 'done' },
  fail: { tone: 'danger', label: 'failed' },
  interrupted: { tone: 'neutral', label: 'interrupted' },
};
