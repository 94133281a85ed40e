import { bridge } from '../api/client.ts';
import { type Action, useCommands } from '../window/commands.ts';
import { ask } from './ask.ts';
import { bookmark } from './bookmark.ts';
import { exportReport } from './export-report.ts';
import { exportPackets, exportTerminal, exportTimeline, openInWireshark } from './exports.ts';
import { step, togglePlaying } from './playback.ts';
import {
  pan,
  panesOf,
  pickCommand,
  type ReplayStore,
  seek,
  selectRange,
  showRange,
  useReplay,
  useReplayStore,
  zoom,
} from './replay-state.ts';

const JUMP_SECONDS = 5;

async function stepCommand(store: ReplayStore, direction: 1 | -1): Promise<void> {
  const { rows } = await ask(store, 'commands', {});
  const { command, wall } = store.getState();
  const now = command?.done === wall ? command.wall : wall;
  const next =
    direction > 0 ? rows.find((one) => one.wall > now) : rows.findLast((one) => one.wall < now);
  if (next) pickCommand(store, next);
}

function markEdge(store: ReplayStore, edge: 'from' | 'to'): void {
  const {
    wall,
    within,
    recording: { start, end },
  } = store.getState();
  const whole = { from: start, to: end };
  const range = { ...whole, ...within, [edge]: wall };
  selectRange(store, range.from <= range.to ? range : { ...whole, [edge]: wall });
}

/** Shows the selected range, or else everything. */
function zoomToFit(store: ReplayStore): void {
  const { within, zoomed } = store.getState();
  const span = within ? within.to - within.from : 0;
  if (within && !zoomed) showRange(store, within.from - span / 10, span * 1.2);
  else store.setState({ zoomed: undefined });
}

type Transport =
  'play' | 'stepBack' | 'stepForward' | 'zoomIn' | 'zoomOut' | 'zoomToFit' | 'bookmark';

/** The commands that also have a button under the panes. */
export function useTransportActions(): Record<Transport, Action> {
  const store = useReplayStore();
  const playing = useReplay((state) => state.playing);
  return {
    play: { title: playing ? 'Pause' : 'Play', shortcut: 'Space', run: () => togglePlaying(store) },
    stepBack: { title: 'Step back', shortcut: ',', run: () => step(store, -1) },
    stepForward: { title: 'Step forward', shortcut: '.', run: () => step(store, 1) },
    zoomIn: { title: 'Zoom in', shortcut: 'W', run: () => zoom(store, 0.5) },
    zoomOut: { title: 'Zoom out', shortcut: 'S', run: () => zoom(store, 2) },
    zoomToFit: {
      title: 'Zoom to the span or the whole',
      shortcut: 'F',
      run: () => zoomToFit(store),
    },
    bookmark: { title: 'Bookmark this moment', shortcut: 'B', run: () => bookmark(store) },
  };
}

export function useReplayCommands(enabled: boolean): void {
  const store = useReplayStore();
  const transport = useTransportActions();
  const hasRange = useReplay(({ within }) => within !== undefined);
  const { packets, start, end } = useReplay(({ recording }) => recording);
  const terminal = useReplay((state) => panesOf(state)[0]) ?? '';
  const jump = (seconds: number) => (): void => seek(store, store.getState().wall + seconds);
  const commands: Action[] = [
    transport.play,
    { title: `Back ${JUMP_SECONDS} seconds`, shortcut: 'ArrowLeft', run: jump(-JUMP_SECONDS) },
    { title: `Forward ${JUMP_SECONDS} seconds`, shortcut: 'ArrowRight', run: jump(JUMP_SECONDS) },
    transport.stepBack,
    transport.stepForward,
    { title: 'Previous command or marker', shortcut: '[', run: () => stepCommand(store, -1) },
    { title: 'Next command or marker', shortcut: ']', run: () => stepCommand(store, 1) },
    { title: 'Go to the start', shortcut: 'Home', run: () => seek(store, start) },
    { title: 'Go to the end', shortcut: 'End', run: () => seek(store, end) },
    transport.zoomIn,
    transport.zoomOut,
    { title: 'Pan left', shortcut: 'A', run: () => pan(store, -0.25) },
    { title: 'Pan right', shortcut: 'D', run: () => pan(store, 0.25) },
    transport.zoomToFit,
    { title: 'Start the span here', shortcut: 'I', run: () => markEdge(store, 'from') },
    { title: 'End the span here', shortcut: 'O', run: () => markEdge(store, 'to') },
    { title: 'Clear the span', shortcut: 'X', disabled: !hasRange, run: () => selectRange(store) },
    {
      title: 'Search everything',
      shortcut: 'Mod+F',
      run: () => store.setState(({ searches }) => ({ sidebar: 'search', searches: searches + 1 })),
    },
    transport.bookmark,
    { title: 'Export a report of the findings and stories', run: () => exportReport(store) },
    {
      title: 'Export a report of the findings alone',
      run: () => exportReport(store, { withStories: false }),
    },
    { title: 'Export the timeline for Timesketch', run: () => exportTimeline(store) },
    {
      title: 'Export the terminal as a cast',
      disabled: !terminal,
      run: () => exportTerminal(store, terminal, 'cast'),
    },
    {
      title: 'Export the terminal as text',
      disabled: !terminal,
      run: () => exportTerminal(store, terminal, 'text'),
    },
    {
      title: 'Export the listed packets as pcapng',
      disabled: packets === 0,
      run: () => exportPackets(store),
    },
    {
      title: 'Open the listed packets in Wireshark',
      disabled: packets === 0 || !bridge,
      run: () => openInWireshark(store),
    },
  ];
  useCommands(
    enabled ? commands.map((command, place) => ({ ...command, id: `replay.${place}` })) : [],
  );
}
