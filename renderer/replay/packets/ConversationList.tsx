import { type ReactNode, useState } from 'react';
import type { Query, Selection } from '../../../core/analysis/replay/queries.ts';
import { formatBytes, formatDuration } from '../../../core/base/quantities.ts';
import { useAnswer } from '../ask.ts';
import { seek, useReplay, useReplayStore } from '../replay-state.ts';
import { VirtualRows } from '../VirtualRows.tsx';
import { Address, Protocol } from './cells.tsx';

interface ListProps {
  selection: Selection;
  onPick(): void;
}

function Rows({
  selection,
  onPick,
  ...page
}: ListProps & Omit<Query<'conversations'>, keyof Selection>): ReactNode {
  const store = useReplayStore();
  const start = useReplay(({ recording }) => recording.start);
  return useAnswer('conversations', { ...selection, ...page }).answer?.rows.map((one) => (
    <div key={one.flow} className="conversation" data-testid="conversation-row">
      <button
        type="button"
        className="packet"
        title="Show its packets"
        onClick={() => {
          store.setState({ filter: one.filter });
          seek(store, one.start);
          onPick();
        }}
      >
        <span className="packet-time">{(one.start - start).toFixed(3)}</span>
        <span className="packet-segment">{one.segment}</span>
        <Address
          address={one.src}
          name={one.srcName}
          port={one.srcPort}
          process={one.srcProcess?.name}
        />
        <Address
          address={one.dst}
          name={one.dstName}
          port={one.dstPort}
          process={one.dstProcess?.name}
        />
        <Protocol name={one.protocol} />
        <span className="packet-figure">{one.packets}</span>
        <span className="packet-figure">{formatBytes(one.bytes)}</span>
        <span className="packet-figure">{formatDuration(one.end - one.start)}</span>
      </button>
      {one.srcPort !== undefined && (
        <button type="button" className="link" onClick={() => store.setState({ flow: one.flow })}>
          Follow
        </button>
      )}
    </div>
  ));
}

export function ConversationList(props: ListProps): ReactNode {
  const [largest, setLargest] = useState<'packets' | 'bytes'>();
  const sorter = (figure: 'packets' | 'bytes', name: string): ReactNode => (
    <button
      type="button"
      className="packet-figure"
      title="Largest first"
      aria-pressed={largest === figure}
      onClick={() => setLargest(largest === figure ? undefined : figure)}
    >
      <span>
        {largest === figure && '↓'}
        {name}
      </span>
    </button>
  );
  const { answer } = useAnswer('conversations', {
    ...props.selection,
    largest,
    first: 0,
    count: 0,
  });
  return (
    <>
      <div className="conversation packet-head">
        <div className="packet">
          <span className="packet-time">Start</span>
          <span className="packet-segment">Segment</span>
          <span>From</span>
          <span>To</span>
          <span>Protocol</span>
          {sorter('packets', 'Packets')}
          {sorter('bytes', 'Bytes')}
          <span className="packet-figure">Lasted</span>
        </div>
      </div>
      <VirtualRows key={largest} label="Conversations" total={answer?.total ?? 0}>
        {(first, count) => <Rows {...props} first={first} count={count} largest={largest} />}
      </VirtualRows>
    </>
  );
}
