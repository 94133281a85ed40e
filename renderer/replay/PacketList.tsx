import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { CANARY, countUntil, type Recording } from '../../core/replay/recording.ts';
import { Badge, EmptyState, formatCount } from '../ui/index.ts';
import type { Playhead } from './use-playhead.ts';

const ROW_HEIGHT = 24;
const COLUMNS = ['Seconds', 'Segment', 'From', 'To', 'Protocol', 'Bytes', 'Summary'];

export function PacketList({
  recording,
  playhead,
}: {
  recording: Recording;
  playhead: Playhead;
}): ReactNode {
  const { names, start, packets: all } = recording;
  const [showsCanaries, setShowsCanaries] = useState(false);
  const traffic = useMemo(() => all.filter(({ protocol }) => protocol !== CANARY), [all]);
  const packets = showsCanaries ? all : traffic;
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: packets.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 20,
  });
  const current = countUntil(packets, playhead.wall) - 1;
  useEffect(() => list.scrollToIndex(Math.max(0, current)), [list, current]);
  return (
    <div className="pane">
      <div className="tabs replay-bar">
        <h2>{formatCount(packets.length, 'packet')}</h2>
        {traffic.length < all.length && (
          <label className="actions muted">
            <input
              type="checkbox"
              checked={showsCanaries}
              onChange={(event) => setShowsCanaries(event.target.checked)}
            />
            Show {formatCount(all.length - traffic.length, 'canary frame')}
          </label>
        )}
      </div>
      <div className="packet faint">
        {COLUMNS.map((column) => (
          <span key={column}>{column}</span>
        ))}
      </div>
      <div className="scroll" ref={scroller}>
        {packets.length === 0 && <EmptyState title="No traffic was captured" />}
        <div style={{ position: 'relative', height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start: top }) => {
            const packet = packets[index];
            return (
              packet && (
                <button
                  key={index}
                  type="button"
                  className="packet"
                  data-testid="packet-row"
                  style={{ position: 'absolute', top }}
                  aria-current={index === current || undefined}
                  data-ahead={index > current}
                  onClick={() => playhead.seek(packet.wall)}
                >
                  <span>{(packet.wall - start).toFixed(3)}</span>
                  <span>{packet.segment}</span>
                  <span title={packet.src}>{names[packet.src] ?? packet.src}</span>
                  <span title={packet.dst}>{names[packet.dst] ?? packet.dst}</span>
                  <span>{packet.protocol}</span>
                  <span>{packet.length}</span>
                  <span>
                    {!packet.verified && <Badge tone="danger">unverified</Badge>} {packet.summary}
                  </span>
                </button>
              )
            );
          })}
        </div>
      </div>
    </div>
  );
}
