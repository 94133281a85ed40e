import {
  BookmarkPlus,
  ChevronsRight,
  Maximize2,
  Pause,
  Play,
  Radio,
  StepBack,
  StepForward,
  ZoomIn,
  ZoomOut,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration } from '../../../core/base/quantities.ts';
import { hasEnded } from '../../../core/format/run/state.ts';
import { Button, IconButton, Select } from '../../ui/index.ts';
import { CommandButton } from '../../window/CommandButton.tsx';
import { useRuns } from '../../window/runs-store.ts';
import { useTransportActions } from '../replay-commands.ts';
import { seek, useReplay, useReplayStore } from '../replay-state.ts';
import { dateText, offsetText } from '../time-text.ts';

const SPEEDS = [0.1, 0.5, 1, 2, 4, 16];

function Clock(): ReactNode {
  const store = useReplayStore();
  const wall = useReplay((state) => state.wall);
  const zone = useReplay((state) => state.zone);
  const { start, end, dated } = useReplay(({ recording }) => recording);
  return (
    <>
      <code className="transport-clock">
        <span data-testid="playhead">{offsetText(wall - start)}</span>{' '}
        <span className="faint">/ {offsetText(end - start)}</span>
      </code>
      {dated && (
        <button
          type="button"
          className="transport-date mono muted"
          title="Switch between UTC and local time"
          onClick={() => store.setState({ zone: zone === 'utc' ? 'local' : 'utc' })}
        >
          {dateText(wall, zone)}
        </button>
      )}
    </>
  );
}

function Live(): ReactNode {
  const store = useReplayStore();
  const { location, end, badges, revision } = useReplay(({ recording }) => recording);
  const follows = useReplay(({ wall }) => wall >= end);
  const isRunning = useRuns().some(
    ({ evidence, status }) => evidence === location && !hasEnded(status),
  );
  if (badges?.seal !== 'unsealed' || !(isRunning || revision > 1)) return null;
  return (
    <Button
      size="small"
      variant={follows ? 'primary' : 'default'}
      icon={Radio}
      onClick={() => seek(store, end)}
    >
      {follows ? 'Live' : 'Follow live'}
    </Button>
  );
}

export function Transport(): ReactNode {
  const store = useReplayStore();
  const actions = useTransportActions();
  const playing = useReplay((state) => state.playing);
  const speed = useReplay((state) => state.speed);
  const skipsIdle = useReplay((state) => state.skipsIdle);
  const tolerance = useReplay(({ recording }) => recording.tolerance);
  return (
    <div className="tabs replay-bar transport">
      <CommandButton icon={StepBack} action={actions.stepBack} side="top" />
      <CommandButton
        icon={playing ? Pause : Play}
        className="transport-play"
        action={actions.play}
        side="top"
      />
      <CommandButton icon={StepForward} action={actions.stepForward} side="top" />
      <Select
        aria-label="Speed"
        value={speed}
        onValue={(value) => store.setState({ speed: Number(value) })}
      >
        {SPEEDS.map((choice) => (
          <option key={choice} value={choice}>
            {choice}×
          </option>
        ))}
      </Select>
      <IconButton
        icon={ChevronsRight}
        label="Skip idle time"
        side="top"
        pressed={skipsIdle}
        onClick={() => store.setState({ skipsIdle: !skipsIdle })}
      />
      <Clock />
      {tolerance && (
        <span className="transport-tolerance faint" title={tolerance.reasons.join('\n')}>
          clocks ±{formatDuration(tolerance.seconds)}
        </span>
      )}
      <Live />
      <span className="spacer" />
      <CommandButton icon={BookmarkPlus} action={actions.bookmark} side="top" />
      <CommandButton icon={ZoomOut} action={actions.zoomOut} side="top" />
      <CommandButton icon={ZoomIn} action={actions.zoomIn} side="top" />
      <CommandButton icon={Maximize2} action={actions.zoomToFit} side="top" />
    </div>
  );
}
