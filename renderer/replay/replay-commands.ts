import { bridge } from '../api/client.ts';
import { type Command, useCommands } from '../window/commands.ts';
import { ask } from './ask.ts';
import { bookmark } from './bookmark.ts';
import { exportPackets, exportReport, exportTerminal, openInWireshark } from './exports.ts';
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
export function zoomToFit(store: ReplayStore): void {
  const { within, zoomed } = store.getState();
  const span = within ? within.to - within.from : 0;
  if (within && !zoomed) showRange(store, within.from - span / 10, span * 1.2);
  else store.setState({ zoomed: undefined });
}

export function useReplayCommands(enabled: boolean): void {
  const store = useReplayStore();
  const playing = useReplay((state) => state.playing);
  const hasRange = useReplay(({ within }) => within !== undefined);
  const { packets, start, end } = useReplay(({ recording }) => recording);
  const terminal = useReplay((state) => panesOf(state)[0]) ?? '';
  const jump = (seconds: number) => (): void => seek(store, store.getState().wall + seconds);
  const commands: Omit<Command, 'id'>[] = [
    { title: playing ? 'Pause' : 'Play', shortcut: 'Space', run: () => togglePlaying(store) },
    { title: `Back ${JUMP_SECONDS} seconds`, shortcut: 'ArrowLeft', run: jump(-JUMP_SECONDS) },
    { title: `Forward ${JUMP_SECONDS} seconds`, shortcut: 'ArrowRight', run: jump(JUMP_SECONDS) },
    { title: 'Step back', shortcut: ',', run: () => step(store, -1) },
    { title: 'Step forward', shortcut: '.', run: () => step(store, 1) },
    { title: 'Previous command or marker', shortcut: '[', run: () => stepCommand(store, -1) },
    { title: 'Next command or marker', shortcut: ']', run: () => stepCommand(store, 1) },
    { title: 'Go to the start', shortcut: 'Home', run: () => seek(store, start) },
    { title: 'Go to the end', shortcut: 'End', run: () => seek(store, end) },
    { title: 'Zoom in', shortcut: 'W', run: () => zoom(store, 0.5) },
    { title: 'Zoom out', shortcut: 'S', run: () => zoom(store, 2) },
    { title: 'Pan left', shortcut: 'A', run: () => pan(store, -0.25) },
    { title: 'Pan right', shortcut: 'D', run: () => pan(store, 0.25) },
    { title: 'Zoom to the range or the whole', shortcut: 'F', run: () => zoomToFit(store) },
    { title: 'Start the range here', shortcut: 'I', run: () => markEdge(store, 'from') },
    { title: 'End the range here', shortcut: 'O', run: () => markEdge(store, 'to') },
    { title: 'Clear the range', shortcut: 'X', disabled: !hasRange, run: () => selectRange(store) },
    {
      title: 'Search terminals and logs',
      shortcut: 'Mod+F',
      run: () => store.setState(({ searches }) => ({ sidebar: 'search', searches: searches + 1 })),
    },
    { title: 'Bookmark this moment', shortcut: 'B', run: () => bookmark(store) },
    { title: 'Export the findings as a report', run: () => exportReport(store) },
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
