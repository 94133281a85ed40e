import { type KeyboardEvent, memo, type ReactNode, useState } from 'react';
import type { PacketRow } from '../../../core/analysis/packets/types.ts';
import type { Selection } from '../../../core/analysis/replay/queries.ts';
import { Badge, toastFailure } from '../../ui/index.ts';
import { ask, useAnswer } from '../ask.ts';
import { NOTHING_PICKED, seek, useReplay, useReplayStore } from '../replay-state.ts';
import { VirtualRows } from '../VirtualRows.tsx';
import { Address, Protocol } from './cells.tsx';

const DIRECTIONS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** Packets can share a time, so the playhead alone does not say which row was picked. */
interface Picked {
  wall: number;
  place: number;
  selection: Selection;
}

function takeFocus(row: HTMLElement | null): void {
  if (row?.parentElement?.contains(document.activeElement)) row.focus({ preventScroll: true });
}

interface RowsProps {
  selection: Selection;
  first: number;
  count: number;
  current: number;
  onPick(picked: Picked): void;
}

const Rows = memo(function Rows({
  selection,
  first,
  count,
  current,
  onPick,
}: RowsProps): ReactNode {
  const store = useReplayStore();
  const start = useReplay(({ recording }) => recording.start);
  const chosen = useReplay(({ packet }) => packet);
  const { progress, dissects } = useReplay(({ recording }) => recording);
  const page = { ...selection, first, count };
  // Wireshark's engine can take a while over a large capture, and the index answers at once.
  const bare = useAnswer('packets', { ...page, isBare: true });
  const named = useAnswer('packets', dissects && progress === undefined ? page : undefined);
  const isSamePage = JSON.stringify(named.query) === JSON.stringify(page);
  const { answer, query } = named.answer && isSamePage ? named : bare;
  const offset = query?.first ?? 0;
  const pick = ({ id, wall }: PacketRow, place: number): void => {
    store.setState({ ...NOTHING_PICKED, packet: id, playing: false });
    seek(store, wall);
    onPick({ wall, place, selection });
  };
  const move = (event: KeyboardEvent, place: number): void => {
    const direction = DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    const next = Math.max(0, (chosen === undefined ? place : current) + direction);
    ask(store, 'packets', { ...selection, first: next, count: 1, isBare: true }).then(
      ({ rows: [row] }) => row && pick(row, next),
      toastFailure,
    );
  };
  return answer?.rows.map((row, slot) => (
    <button
      // biome-ignore lint/suspicious/noArrayIndexKey: a slot keeps the focus as rows scroll through it.
      key={slot}
      type="button"
      className="packet"
      data-testid="packet-row"
      aria-current={row.id === chosen || undefined}
      data-playhead={offset + slot === current}
      data-ahead={offset + slot > current}
      ref={row.id === chosen ? takeFocus : undefined}
      onClick={() => pick(row, offset + slot)}
      onKeyDown={(event) => move(event, offset + slot)}
    >
      <span className="packet-number">{row.number}</span>
      <span className="packet-time">
        {row.time === null ? 'no time' : (row.wall - start).toFixed(6)}
      </span>
      <span className="packet-segment">{row.segment}</span>
      <Address address={row.src} name={row.srcName} />
      <Address address={row.dst} name={row.dstName} />
      <Protocol name={row.protocol} />
      <span className="packet-length">{row.length}</span>
      <span title={row.info}>
        {row.citation?.verified === false && <Badge tone="danger">unverified</Badge>} {row.info}
      </span>
    </button>
  ));
});

export function PacketList({
  selection,
  total,
}: {
  selection: Selection;
  total: number;
}): ReactNode {
  const wall = useReplay((state) => state.wall);

  const isCapture = useReplay(({ recording }) => recording.kind === 'capture');
  const { answer, query } = useAnswer('locate', { ...selection, wall });
  const [picked, setPicked] = useState<Picked>();
  const isPicked = picked?.wall === wall && picked.selection === selection;
  const current = isPicked ? picked.place : (answer?.passed ?? 0) - 1;
  const showsEffects = useReplay(
    ({ command }) => command !== undefined && command.done === query?.wall,
  );

  return (
    <div className="pane" data-dims-ahead={!isCapture}>
      <div className="packet packet-head">
        <span className="packet-number">#</span>
        <span className="packet-time">Seconds</span>
        <span className="packet-segment">Segment</span>
        <span>From</span>
        <span>To</span>
        <span>Protocol</span>
        <span className="packet-length">Bytes</span>
        <span>Summary</span>
      </div>
      <VirtualRows label="Packets" total={total} reveal={showsEffects && !isPicked ? 0 : current}>
        {(first, count) => (
          <Rows
            selection={selection}
            first={first}
            count={count}
            current={current}
            onPick={setPicked}
          />
        )}
      </VirtualRows>
    </div>
  );
}
