import { ChevronDown, ChevronRight, Filter, MessagesSquare } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { PacketNode } from '../../../core/analysis/packets/types.ts';
import { FailureNotice, IconButton } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { DetailPane } from '../DetailPane.tsx';
import { fromBase64 } from '../exports.ts';
import { showPackets } from '../pick.ts';
import { ProcessLink } from '../processes/ProcessLink.tsx';
import { useReplay, useReplayStore } from '../replay-state.ts';
import { useSize } from '../use-size.ts';
import { Hex } from './Hex.tsx';

const WIDE_HEX_PIXELS = 500;

function NodeRow({
  node,
  isOpen,
  onPoint,
}: {
  node: PacketNode;
  isOpen?: boolean;
  onPoint(node: PacketNode): void;
}): ReactNode {
  const store = useReplayStore();
  const { label, filter, children } = node;
  const [isExpanded, setExpanded] = useState(Boolean(isOpen));
  const Chevron = isExpanded ? ChevronDown : ChevronRight;
  const point = (): void => onPoint(node);
  return (
    <li>
      <div className="packet-field" onPointerEnter={point}>
        {children.length > 0 ? (
          <button
            type="button"
            className="packet-branch"
            aria-expanded={isExpanded}
            onFocus={point}
            onClick={() => setExpanded(!isExpanded)}
          >
            <Chevron size={12} aria-hidden />
            {label}
          </button>
        ) : (
          <span>{label}</span>
        )}
        {filter && (
          <button
            type="button"
            className="packet-narrow"
            aria-label={`Filter on ${filter}`}
            title={filter}
            onFocus={point}
            onClick={() => showPackets(store, filter)}
          >
            <Filter size={12} aria-hidden />
          </button>
        )}
      </div>
      {isExpanded && (
        <ul>
          {children.map((child, place) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a branch stays open from one packet to the next.
            <NodeRow key={place} node={child} onPoint={onPoint} />
          ))}
        </ul>
      )}
    </li>
  );
}

export function PacketDetail(): ReactNode {
  const store = useReplayStore();
  const packet = useReplay((state) => state.packet);
  const { answer, failure } = useAnswer('packet', packet === undefined ? undefined : { packet });
  const goal = useReplay((state) => state.goal);
  const isPlayed = useReplay(({ recording }) => recording.challenges.length > 0);
  const carriers = useAnswer(
    'goalPackets',
    isPlayed ? goal && { challenge: goal.challenge, goal: goal.id } : undefined,
  );
  const [marked, mark] = useState<PacketNode['bytes']>();
  const frame = useRef<HTMLElement>(null);
  const { width } = useSize(frame);
  const { row, tree = [], flow, sources = [], srcProcess, dstProcess } = answer ?? {};
  const source = sources[marked?.source ?? 0];
  const names = tree.map(({ filter }, place) => `${place} ${filter}`);
  const secret = carriers.answer?.secrets.find((one) => one.packet === row?.id);
  useEffect(() => {
    if (secret) frame.current?.querySelector('mark')?.scrollIntoView({ block: 'center' });
  }, [secret]);
  const follow = flow !== undefined && (
    <IconButton
      icon={MessagesSquare}
      label="Follow stream"
      onClick={() => store.setState({ flow })}
    />
  );
  return (
    <DetailPane
      what="Packet"
      title={`Packet ${row?.number ?? ''}`}
      actions={follow}
      citation={row?.citation}
      ref={frame}
    >
      {failure && <FailureNotice failure={failure} />}
      <div className="scroll">
        {(srcProcess || dstProcess) && (
          <p className="packet-processes" data-testid="packet-processes">
            {srcProcess ? <ProcessLink row={srcProcess} /> : 'No known process'} →{' '}
            {dstProcess ? <ProcessLink row={dstProcess} /> : 'no known process'}
          </p>
        )}
        <ul className="packet-tree" onPointerLeave={() => mark(undefined)}>
          {tree.map((node, place) => (
            <NodeRow
              key={names[place]}
              node={node}
              isOpen={place === tree.length - 1 && !secret}
              onPoint={({ bytes }) => mark(bytes)}
            />
          ))}
        </ul>
        {source && source !== sources[0] && source.name !== sources[0]?.name && (
          <p className="packet-secret muted">{source?.name}</p>
        )}
        {secret && !marked && !carriers.busy && (
          <p className="packet-secret muted">
            The secret of <code>{goal?.id}</code> is marked.
          </p>
        )}
        <Hex
          bytes={fromBase64(source?.bytes ?? '')}
          width={width < WIDE_HEX_PIXELS ? 8 : 16}
          marked={marked ?? secret}
        />
      </div>
    </DetailPane>
  );
}
