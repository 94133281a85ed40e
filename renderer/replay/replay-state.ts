import { createContext, useContext } from 'react';
import { createStore, type StoreApi, useStore } from 'zustand';
import type { PacketRow } from '../../core/analysis/packets/types.ts';
import type { OpenRecording } from '../../core/analysis/replay/open-recording.ts';
import type { Selection } from '../../core/analysis/replay/queries.ts';
import type { Moment, TypedCommand } from '../../core/analysis/replay/types.ts';
import type { TimeRange } from '../../core/analysis/series.ts';
import type { ProcessKey } from '../../core/analysis/story/types.ts';
import type { Finding, Subject } from '../../core/format/findings.ts';
import { clamp } from '../topology/geometry.ts';

export type SidebarTab = 'story' | 'commands' | 'search' | 'findings';
export type Zone = 'utc' | 'local';

/** `challenge` is its place among the recording's. */
export interface GoalKey {
  challenge: number;
  id: string;
}

export interface ReplayState {
  recording: OpenRecording;
  /** The playhead. */
  wall: number;
  playing: boolean;
  speed: number;
  skipsIdle: boolean;
  zone: Zone;
  /** What the timeline shows. With none, all of it. */
  zoomed?: TimeRange;
  /** Narrows the packet list and the exports. */
  within?: TimeRange;
  /** The command whose effects `within` holds. */
  command?: TypedCommand;
  /** The goal whose story is open. */
  goal?: GoalKey;
  /** The step, message or line that was picked last. */
  picked?: Pick<Finding, 'wall' | 'title' | 'quote' | 'citation'> & { subject: Subject };
  process?: ProcessKey;
  list: 'packets' | 'conversations' | 'processes';
  /** Whose processes are listed. With none, the foothold's. */
  treeGuest?: string;
  showsHelpers: boolean;
  filter: string;
  canaries: boolean;
  packet?: number;
  /** The conversation whose stream is being read. */
  flow?: number;
  /** Lanes, from left to right. With none, the first terminals. */
  panes?: string[];
  sidebar?: SidebarTab;
  /** Counts the requests to search, so that each takes the keyboard to the field. */
  searches: number;
  findings: Finding[];
  /** The finding that is open for editing. */
  editing?: Finding;
}

export type ReplayStore = StoreApi<ReplayState>;

export const NOTHING_PICKED = { packet: undefined, process: undefined, picked: undefined };

const MOST_PANES = 4;
const FIRST_PANES = 2;
const NARROWEST_VIEW_SECONDS = 0.002;

export const hasStory = ({ challenges, plantedGoals }: OpenRecording): boolean =>
  challenges.length + plantedGoals.length > 0;

/** The last to be achieved is, as a rule, the one that went furthest. */
function lastAchieved({ challenges, plantedGoals: [planted] }: OpenRecording): GoalKey | undefined {
  const taken = challenges.flatMap(({ goals }, challenge) =>
    goals.flatMap(({ id, wall, kind }) =>
      wall !== null && kind === 'submitted' ? { challenge, id, wall } : [],
    ),
  );
  const { challenge = 0, id = planted } =
    taken.sort((one, other) => one.wall - other.wall).at(-1) ?? {};
  return id === undefined ? undefined : { challenge, id };
}

/** Starts at the end, so that a recording opens on everything that happened; a bare capture, at its start. */
export function createReplayStore(recording: OpenRecording): ReplayStore {
  const isCapture = recording.kind === 'capture';
  return createStore<ReplayState>(() => ({
    recording,
    wall: isCapture ? recording.start : recording.end,
    playing: false,
    speed: 1,
    skipsIdle: true,
    zone: 'utc',
    filter: '',
    canaries: false,
    sidebar: isCapture ? undefined : hasStory(recording) ? 'story' : 'commands',
    goal: lastAchieved(recording),
    list: 'packets',
    showsHelpers: false,
    searches: 0,
    findings: [],
  }));
}

export const ReplayContext = createContext<ReplayStore | undefined>(undefined);

export function useReplayStore(): ReplayStore {
  const store = useContext(ReplayContext);
  if (!store) throw new Error('This part belongs inside a replay.');
  return store;
}

export function useReplay<Value>(select: (state: ReplayState) => Value): Value {
  return useStore(useReplayStore(), select);
}

/** A playhead at the end of a record stays there as the record grows: that is following it live. */
export function takeSummary(store: ReplayStore, recording: OpenRecording): void {
  const { wall, recording: before } = store.getState();
  const follows = recording.kind === 'record' && wall >= before.end;
  store.setState({
    recording,
    wall: follows ? recording.end : clamp(wall, recording.start, recording.end),
  });
}

export function viewOf({
  zoomed,
  recording: { start, end },
}: Pick<ReplayState, 'zoomed' | 'recording'>): TimeRange {
  return zoomed ?? { from: start, to: Math.max(end, start + NARROWEST_VIEW_SECONDS) };
}

export function showRange(store: ReplayStore, from: number, seconds: number): void {
  const { start, end } = store.getState().recording;
  const span = Math.max(seconds, NARROWEST_VIEW_SECONDS);
  const left = clamp(from, start, end - span);
  store.setState({ zoomed: span < end - start ? { from: left, to: left + span } : undefined });
}

/** Scales the timeline about a moment, which stays where it is on the screen. */
export function zoom(
  store: ReplayStore,
  factor: number,
  about: number = store.getState().wall,
): void {
  const { from, to } = viewOf(store.getState());
  const scale = Math.max(factor, NARROWEST_VIEW_SECONDS / (to - from));
  const pivot = clamp(about, from, to);
  showRange(store, pivot - (pivot - from) * scale, (to - from) * scale);
}

export function pan(store: ReplayStore, share: number): void {
  const { from, to } = viewOf(store.getState());
  showRange(store, from + (to - from) * share, to - from);
}

export function seek(store: ReplayStore, wanted: number): void {
  const { recording, zoomed } = store.getState();
  const wall = clamp(wanted, recording.start, recording.end);
  store.setState({ wall });
  if (!zoomed || (wall >= zoomed.from && wall <= zoomed.to)) return;
  const span = zoomed.to - zoomed.from;
  showRange(store, wall - span / 4, span);
}

export function panesOf({ panes, recording }: Pick<ReplayState, 'panes' | 'recording'>): string[] {
  const typed = recording.terminals.filter((terminal) => !terminal.console);
  return (
    panes ??
    (typed.length > 0 ? typed : recording.terminals).slice(0, FIRST_PANES).map(({ lane }) => lane)
  );
}

export function showPane(store: ReplayStore, lane: string): void {
  const state = store.getState();
  const panes = panesOf(state);
  if (panes.includes(lane) || !state.recording.terminals.some((terminal) => terminal.lane === lane))
    return;
  store.setState({ panes: [...panes, lane].slice(-MOST_PANES) });
}

/** A process, a message or a line of a log is picked too. A terminal shows its own. */
export function goToMoment(
  store: ReplayStore,
  {
    lane,
    wall,
    kind,
    text = '',
    pid,
    packet,
    citation,
  }: Pick<Moment, 'lane' | 'wall'> & Partial<Moment>,
): void {
  showPane(store, lane);
  store.setState({ playing: false, ...NOTHING_PICKED });
  seek(store, wall);
  const own = store.getState().recording.lanes.find(({ id }) => id === lane);
  if (!own || !kind || own.kind === 'terminal' || own.kind === 'console') return;
  if (packet !== undefined)
    store.setState({ packet, filter: '', within: undefined, list: 'packets' });
  else if (kind === 'process' && pid !== undefined)
    store.setState({ process: { guest: own.name, pid, start: wall }, treeGuest: own.name });
  else
    store.setState({
      picked: { subject: { kind: 'moment', lane }, wall, title: text, quote: text, citation },
    });
}

/** The playhead goes to where its output is on the screen. A marker has no effects to select. */
export function pickCommand(store: ReplayStore, command: TypedCommand): void {
  goToMoment(store, { lane: command.lane, wall: command.done });
  if (command.kind === 'marker') selectRange(store);
  else store.setState({ command, within: { from: command.from, to: command.to } });
}

/** Clears whatever narrows the list, or the packet might not be in it. */
export function pickPacket(store: ReplayStore, { id, wall }: PacketRow): void {
  selectRange(store);
  store.setState({ ...NOTHING_PICKED, packet: id, filter: '', list: 'packets', playing: false });
  seek(store, wall);
}

export function selectRange(store: ReplayStore, within?: TimeRange): void {
  store.setState({ within, command: undefined });
}

/** What narrows the packet list and its exports. */
export function selectionOf({ filter, canaries, within }: ReplayState): Selection {
  return { filter, canaries, within };
}

/** A line of a log has no pane of its own, so the one that is picked is shown beside the stage. */
export function isInPane({ picked, recording }: ReplayState): boolean {
  const lane = picked?.subject.kind === 'moment' && picked.subject.lane;
  return recording.lanes.some(
    ({ id, kind }) => id === lane && ['telemetry', 'log', 'exec'].includes(kind),
  );
}
