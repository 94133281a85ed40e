import { Filter, MessagesSquare } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import {
  FIELDS,
  type FieldName,
  PROTOCOLS,
  type ProtocolName,
} from '../../../core/analysis/packets/fields.ts';
import type { PacketField } from '../../../core/analysis/packets/types.ts';
import { FailureNotice, IconButton } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { DetailPane } from '../DetailPane.tsx';
import { fromBase64 } from '../exports.ts';
import { ProcessLink } from '../processes/ProcessLink.tsx';
import { useReplay, useReplayStore } from '../replay-state.ts';
import { useSize } from '../use-size.ts';
import { Hex } from './Hex.tsx';

const WIDE_HEX_PIXELS = 500;

function filterFor({ name, value }: PacketField): string {
  if (FIELDS[name as FieldName][0] !== 'text') return `${name} == ${value}`;
  const escaped = String(value).replace(
    /[^ -~]|["\\]/g,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
  return `${name} == "${escaped}"`;
}

function FieldRow({ field, onPoint }: { field: PacketField; onPoint(): void }): ReactNode {
  const store = useReplayStore();
  const filter = filterFor(field);
  return (
    <li className="packet-field" onPointerEnter={onPoint} onFocus={onPoint}>
      <span className="faint">{FIELDS[field.name as FieldName][1]}</span>
      <code>{field.text}</code>
      <button
        type="button"
        aria-label={`Filter on ${filter}`}
        title={filter}
        onClick={() => store.setState({ filter })}
      >
        <Filter size={12} aria-hidden />
      </button>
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
  const [marked, mark] = useState<PacketField>();
  const frame = useRef<HTMLElement>(null);
  const { width } = useSize(frame);
  const { row, layers = [], flow, bytes = '', srcProcess, dstProcess } = answer ?? {};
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
        {layers.map(({ name, start, fields }, place) => (
          <details key={`${name} ${start}`} open={place === layers.length - 1}>
            <summary>{PROTOCOLS[name as ProtocolName][1]}</summary>
            <ul onPointerLeave={() => mark(undefined)}>
              {fields
                .filter(
                  ({ name }) =>
                    !name.startsWith('tcp.flags.') && !/^http\.re(quest|sponse)$/.test(name),
                )
                .map((field) => (
                  <FieldRow
                    key={`${field.name} ${field.start} ${field.text}`}
                    field={field}
                    onPoint={() => mark(field)}
                  />
                ))}
            </ul>
          </details>
        ))}
        {secret && !marked && !carriers.busy && (
          <p className="packet-secret muted">
            The secret of <code>{goal?.id}</code> is marked.
          </p>
        )}
        <Hex
          bytes={fromBase64(bytes)}
          width={width < WIDE_HEX_PIXELS ? 8 : 16}
          marked={marked ?? secret}
        />
      </div>
    </DetailPane>
  );
}
