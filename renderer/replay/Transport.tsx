import { Pause, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Recording } from '../../core/replay/recording.ts';
import { useCommands } from '../frame/commands.ts';
import { formatElapsed, IconButton, Select } from '../ui/index.ts';
import type { Playhead } from './use-playhead.ts';

const SPEEDS = [0.5, 1, 2, 4, 16];
const JUMP_SECONDS = 5;

export function Transport({
  recording: { start, end },
  playhead,
}: {
  recording: Recording;
  playhead: Playhead;
}): ReactNode {
  const { wall, playing, speed, seek, toggle, setSpeed } = playhead;
  const action = playing ? 'Pause' : 'Play';
  useCommands([
    { id: 'replay.toggle', title: action, shortcut: 'Space', run: toggle },
    {
      id: 'replay.back',
      title: `Back ${JUMP_SECONDS} seconds`,
      shortcut: 'ArrowLeft',
      run: () => seek(wall - JUMP_SECONDS),
    },
    {
      id: 'replay.forward',
      title: `Forward ${JUMP_SECONDS} seconds`,
      shortcut: 'ArrowRight',
      run: () => seek(wall + JUMP_SECONDS),
    },
  ]);
  return (
    <div className="toolbar replay-transport">
      <IconButton icon={playing ? Pause : Play} label={action} shortcut="Space" onClick={toggle} />
      <code>
        {formatElapsed(wall - start)} / {formatElapsed(end - start)}
      </code>
      <input
        type="range"
        className="spacer"
        aria-label="Playhead"
        step="any"
        min={0}
        max={end - start}
        value={wall - start}
        onChange={(event) => seek(start + event.target.valueAsNumber)}
      />
      <Select
        aria-label="Speed"
        value={speed}
        onChange={(event) => setSpeed(Number(event.target.value))}
      >
        {SPEEDS.map((choice) => (
          <option key={choice} value={choice}>
            {choice}×
          </option>
        ))}
      </Select>
    </div>
  );
}
