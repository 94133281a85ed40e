import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useRef } from 'react';
import type { TypedCommand } from '../../../core/analysis/replay/types.ts';
import { countUntil, seriesOf } from '../../../core/analysis/series.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { baseName, EmptyState } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { MomentRow } from '../MomentRow.tsx';
import { pickProcess } from '../pick.ts';
import { pickCommand, selectRange, useReplay, useReplayStore } from '../replay-state.ts';

function Effects({ command: { lane, wall, from, to } }: { command: TypedCommand }): ReactNode {
  const store = useReplayStore();
  const hasWitness = useReplay(({ recording }) =>
    recording.lanes.some(({ kind }) => kind === 'exec'),
  );
  const { answer: processes } = useAnswer('effects', { lane, wall });
  const { answer: packets } = useAnswer('locate', {
    filter: '',
    canaries: false,
    within: { from, to },
    wall: to,
  });
  if (!processes || !packets) return null;
  const [started, passed] = [
    formatCount(processes.total, 'process', 'processes'),
    formatCount(packets.total, 'packet'),
  ];
  const followed = hasWitness ? `${passed} and ${started} followed` : `${passed} followed`;
  return (
    <div className="effects" data-testid="command-effects">
      <p className="faint">
        {processes.basis === 'observed' ? `It led to ${started}; ${passed} followed` : followed}
      </p>
      {processes.rows.map((row) => (
        <button
          key={`${row.guest} ${row.pid} ${row.start}`}
          type="button"
          title={row.line}
          onClick={() => pickProcess(store, row)}
        >
          <span className="faint">
            {row.guest}
            {row.citation?.verified === false && ' (unverified)'}
          </span>
          <code className="truncate">{row.line || row.name}</code>
        </button>
      ))}
      {processes.total > processes.rows.length && (
        <p className="faint">The rest are under Processes.</p>
      )}
    </div>
  );
}

export function Commands(): ReactNode {
  const store = useReplayStore();
  const { answer } = useAnswer('commands', {});
  const commands = answer?.rows ?? [];
  const picked = useReplay(({ command }) => command);
  const current = useReplay(({ wall }) => countUntil(seriesOf(commands), wall) - 1);
  const pickedAt = commands.findIndex(
    ({ wall, lane, text }) => wall === picked?.wall && lane === picked.lane && text === picked.text,
  );
  const hasSeveral = new Set(commands.map(({ lane }) => lane)).size > 1;
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: commands.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 28,
    overscan: 10,
    useFlushSync: false,
  });
  const revealed = pickedAt < 0 ? current : pickedAt;
  useEffect(() => {
    if (revealed >= 0) list.scrollToIndex(revealed);
  }, [list, revealed]);
  if (answer?.total === 0) {
    return (
      <EmptyState title="No commands">
        Lines typed at a shell's prompt, and markers, are listed here.
      </EmptyState>
    );
  }
  return (
    <div className="scroll moments" ref={scroller}>
      <div style={{ position: 'relative', height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start: top }) => {
          const command = commands[index] as TypedCommand;
          const isPicked = index === pickedAt;
          return (
            <div
              key={index}
              data-index={index}
              ref={list.measureElement}
              style={{ position: 'absolute', top, width: '100%' }}
            >
              <MomentRow
                moment={command}
                detail={hasSeveral ? baseName(command.lane) : undefined}
                data-testid="command"
                data-kind={command.kind}
                data-playhead={index === revealed}
                aria-current={isPicked || undefined}
                onClick={() => {
                  if (isPicked) selectRange(store);
                  else pickCommand(store, command);
                }}
              />
              {isPicked && <Effects command={command} />}
            </div>
          );
        })}
      </div>
    </div>
  );
}
