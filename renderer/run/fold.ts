import type { Failure } from '../../core/base/errors.ts';
import type { Verification } from '../../core/format/build/manifest.ts';
import type { Binding } from '../../core/format/record/binding.ts';
import type { GuestState, RunEvent } from '../../core/format/run/events.ts';
import { hasEnded, type RunStatus } from '../../core/format/run/state.ts';
import type { Scoreboard } from '../../core/format/streams/challenge.ts';
import type { StageFields } from '../../core/format/streams/stages.ts';
import type { Plan } from '../../core/model/plan/types.ts';
import { appendLog, type Log } from './log-text.ts';

type EventOf<Type> = Extract<RunEvent, { type: Type }>;

export const TRAFFIC_HISTORY_SECONDS = 60;

export type Phase = 'prepare' | 'build' | 'boot' | 'up' | 'stop';

export interface Span {
  /** Its place among the run's spans. */
  index: number;
  stage: string;
  phase: Phase;
  fields: StageFields;
  start: number;
  end?: number;
  /** `interrupted`: it was stopped, or the run moved on without closing it. */
  outcome: 'running' | 'ok' | 'fail' | 'interrupted';
}

export interface SegmentTraffic {
  packets: number;
  bytes: number;
  recent: { wall: number; packets: number }[];
}

export interface RunState {
  status?: RunStatus;
  phase: Phase;
  /** The time of the latest event. */
  wall: number;
  plan?: Plan;
  spans: Span[];
  logs: Log[];
  notices: EventOf<'notice'>[];
  guests: ReadonlyMap<string, EventOf<'guest'>>;
  traffic: ReadonlyMap<string, SegmentTraffic>;
  terminals: EventOf<'terminal'>[];
  verifications: Verification[];
  evidence?: EventOf<'evidence'>;
  board?: Scoreboard;
  /** When the time limit ends the run. */
  deadline?: number;
  binding?: Binding;
  failure?: Failure;
  /** Why a run on another machine cannot be followed just now. */
  interruption?: Failure;
}

export const emptyRun: RunState = {
  phase: 'prepare',
  wall: 0,
  spans: [],
  logs: [],
  notices: [],
  guests: new Map(),
  traffic: new Map(),
  terminals: [],
  verifications: [],
};

/** Replaces the first match, or else appends. */
function put<T>(items: T[], item: T, replaces: (other: T) => boolean): T[] {
  const index = items.findIndex(replaces);
  return index < 0 ? [...items, item] : items.with(index, item);
}

function phaseAt(status: RunStatus, before: Phase): Phase {
  if (status === 'building') return 'build';
  if (status === 'running' || status === 'kept') return 'up';
  return status === 'stopping' ? 'stop' : before;
}

function foldStatus(state: RunState, { status, wall }: EventOf<'status'>): Partial<RunState> {
  // What a build and its proof sent is not this boot's traffic.
  if (status === 'booting') return { status, phase: 'boot', traffic: new Map() };
  if (!hasEnded(status)) return { status, phase: phaseAt(status, state.phase) };
  // An owner that died closed nothing, and a sweep may report that much later.
  const end = status === 'reaped' ? state.wall : wall;
  return {
    status,
    interruption: undefined,
    spans: state.spans.map((span) =>
      // A stage that a cancel ends reports a failure, though nothing was wrong with it.
      span.outcome === 'running' || (span.outcome === 'fail' && status === 'cancelled')
        ? { ...span, end: span.end ?? end, outcome: 'interrupted' }
        : span,
    ),
    terminals: state.terminals.map((terminal) => ({ ...terminal, open: false })),
    guests: new Map([...state.guests].map(([name, last]) => [name, { ...last, state: 'removed' }])),
  };
}

function foldStage({ spans, phase }: RunState, event: EventOf<'stage'>): Span[] {
  const { stage, status, fields, wall } = event;
  const begun: Span = {
    index: spans.length,
    stage,
    phase,
    fields,
    start: wall,
    outcome: 'running',
  };
  if (status === 'start') return [...spans, begun];
  const open = spans.find(
    (span) =>
      span.outcome === 'running' &&
      span.stage === stage &&
      (['guest', 'recipe', 'image', 'challenge', 'check'] as const).every(
        (key) => span.fields[key] === fields[key],
      ),
  );
  const span = open ?? begun;
  const outcome = fields.interrupted ? 'interrupted' : status;
  const closed: Span = { ...span, fields: { ...span.fields, ...fields }, end: wall, outcome };
  return put(spans, closed, (other) => other === open);
}

/** A build stops a guest to capture it, which is no fault of the guest's. */
function asShown({ spans }: RunState, event: EventOf<'guest'>): EventOf<'guest'> {
  const isCaptured = spans.some(
    ({ stage, fields, outcome }) =>
      stage === 'capture' && outcome === 'running' && fields.guest === event.guest,
  );
  return event.state === 'exited' && isCaptured ? { ...event, state: 'removed' } : event;
}

function foldTraffic({ traffic }: RunState, event: EventOf<'traffic'>): RunState['traffic'] {
  const { segment, packets, bytes, wall } = event;
  const before = traffic.get(segment) ?? { packets: 0, bytes: 0, recent: [] };
  const recent = before.recent.filter((sample) => wall - sample.wall < TRAFFIC_HISTORY_SECONDS);
  return new Map(traffic).set(segment, {
    packets: before.packets + packets,
    bytes: before.bytes + bytes,
    recent: [...recent, { wall, packets }],
  });
}

function changeOf(state: RunState, event: RunEvent): Partial<RunState> {
  switch (event.type) {
    case 'status':
      return foldStatus(state, event);
    case 'plan':
      return { plan: event.plan };
    case 'stage':
      return { spans: foldStage(state, event) };
    case 'log': {
      const isSame = (log: Log): boolean => log.source === event.source && log.name === event.name;
      return { logs: put(state.logs, appendLog(state.logs.find(isSame), event), isSame) };
    }
    case 'notice':
      return { notices: put(state.notices, event, ({ message }) => message === event.message) };
    case 'guest':
      return { guests: new Map(state.guests).set(event.guest, asShown(state, event)) };
    case 'traffic':
      return { traffic: foldTraffic(state, event) };
    case 'terminal':
      return { terminals: put(state.terminals, event, ({ session }) => session === event.session) };
    case 'verification':
      return { verifications: [...state.verifications, event.result] };
    case 'evidence':
      return { evidence: event };
    case 'scoreboard':
      return { board: event.board };
    case 'deadline':
      return { deadline: event.deadline };
    case 'score':
      return { board: state.board && { ...state.board, result: event.result } };
    case 'interruption':
      return { interruption: event.failure ?? undefined };
    case 'sealed':
      return { binding: event.binding };
    case 'failure':
      return { failure: event.failure };
  }
}

/** All that the Run view draws comes from here, so a past run looks as it did live. */
export function foldRun(state: RunState, event: RunEvent): RunState {
  return { ...state, ...changeOf(state, event), wall: Math.max(state.wall, event.wall) };
}

export function guestStatesOf(guests: RunState['guests']): Record<string, GuestState> {
  return Object.fromEntries([...guests].map(([name, { state }]) => [name, state]));
}

/** Packets a second on each segment. A quiet second sends no event, so the rate needs the time. */
export function trafficRates(traffic: RunState['traffic'], now: number): Record<string, number> {
  const windowSeconds = 2;
  const rateOf = ({ recent }: SegmentTraffic): number =>
    recent
      .filter(({ wall }) => now - wall < windowSeconds)
      .reduce((sum, { packets }) => sum + packets / windowSeconds, 0);
  return Object.fromEntries([...traffic].map(([segment, totals]) => [segment, rateOf(totals)]));
}

/** Whether the engine went out of reach, so that nothing is known of the guests. */
export function isCutOff({ failure, interruption }: RunState): boolean {
  if (interruption) return interruption.code !== 'record-not-stored';
  return failure?.code === 'engine-connection-lost';
}

/** Whether its guests can be used. */
export function isUp({ status }: RunState): boolean {
  return status === 'running' || status === 'kept';
}

/** The containment stage and the chains of a build's proof. */
export function proofSpans({ spans }: RunState): Span[] {
  return spans.filter(({ stage }) => stage === 'containment' || stage === 'behavioral');
}

/** A guest that has stopped has no shell until it is restarted. A player has only the foothold's. */
export function hasShell(state: RunState, guest: string): boolean {
  if (state.board && guest !== state.plan?.foothold.guest) return false;
  return isUp(state) && state.guests.get(guest)?.state !== 'exited';
}
