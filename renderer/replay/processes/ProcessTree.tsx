import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Query } from '../../../core/analysis/replay/queries.ts';
import type { TreeRow } from '../../../core/analysis/story/types.ts';
import { formatCount, formatDuration } from '../../../core/base/quantities.ts';
import { Button, EmptyState, FailureNotice, Select } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { pickProcess } from '../pick.ts';
import { useReplay, useReplayStore } from '../replay-state.ts';
import { VirtualRows } from '../VirtualRows.tsx';
import './processes.css';

const DEEPEST_INDENT = 24;

interface RowsProps {
  query: Query<'processTree'>;
  revealed: number | undefined;
  onToggle(row: TreeRow): void;
}

function Rows({ query, revealed, onToggle }: RowsProps): ReactNode {
  const store = useReplayStore();
  const start = useReplay(({ recording }) => recording.start);
  const { answer, query: answered } = useAnswer('processTree', query);
  return answer?.rows.map((row, offset) => {
    const isClosed = query.closed.some(([wall, pid]) => wall === row.start && pid === row.pid);
    const Chevron = isClosed ? ChevronRight : ChevronDown;
    const indent = `${Math.min(row.depth, DEEPEST_INDENT) * 12}px`;
    return (
      <div
        key={`${row.pid} ${row.start}`}
        className="process"
        data-helper={row.isHelper}
        style={{ '--indent': indent } as object}
      >
        <button
          type="button"
          className="packet"
          data-testid="process-row"
          title={row.line}
          aria-current={(answered?.first ?? 0) + offset === revealed || undefined}
          onClick={() => pickProcess(store, row)}
        >
          <span className="packet-time">{(row.start - start).toFixed(3)}</span>
          <span className="packet-figure faint">{row.pid}</span>
          <span className="process-line">
            {row.line || <span className="faint">{row.name}</span>}
          </span>
          <span className="packet-figure">{row.connections || ''}</span>
          <span className="packet-figure faint">
            {row.end === undefined ? '' : formatDuration(row.end - row.start)}
          </span>
          <span className="packet-figure">{row.status || ''}</span>
        </button>
        {row.hasChildren && (
          <button
            type="button"
            className="process-toggle"
            aria-label={`Children of ${row.name} ${row.pid}`}
            aria-expanded={!isClosed}
            onClick={() => onToggle(row)}
          >
            <Chevron size={12} aria-hidden />
          </button>
        )}
      </div>
    );
  });
}

function useGuest(): { guest: string; guests: string[] } {
  const { lanes, plan } = useReplay(({ recording }) => recording);
  const guests = lanes.filter(({ kind }) => kind === 'exec').map(({ name }) => name);
  const wanted = useReplay(({ treeGuest }) => treeGuest) ?? plan?.foothold.guest ?? '';
  return { guest: guests.includes(wanted) ? wanted : (guests[0] ?? ''), guests };
}

export function TreeActions(): ReactNode {
  const store = useReplayStore();
  const { guest, guests } = useGuest();
  const showsHelpers = useReplay((state) => state.showsHelpers);
  const tree = { guest, showsHelpers: false, closed: [], first: 0, count: 0 };
  const folded = useAnswer('processTree', tree).answer?.folded ?? 0;
  return (
    <>
      {folded > 0 && (
        <Button
          size="small"
          variant="ghost"
          title="Range Studio started these, for its own work."
          onClick={() => store.setState({ showsHelpers: !showsHelpers })}
        >
          {showsHelpers ? 'Hide' : 'Show'} {formatCount(folded, 'helper')}
        </Button>
      )}
      <Select
        aria-label="Guest"
        className="process-guest"
        choices={guests}
        value={guest}
        onValue={(treeGuest) => store.setState({ treeGuest })}
      />
    </>
  );
}

export function ProcessTree(): ReactNode {
  const { guest } = useGuest();
  const showsHelpers = useReplay((state) => state.showsHelpers);
  const reveal = useReplay((state) => state.process);
  const [closed, setClosed] = useState<[number, number][]>([]);
  const tree = { guest, showsHelpers, closed };
  const { answer, failure } = useAnswer('processTree', { ...tree, reveal, first: 0, count: 0 });
  const toggle = ({ start, pid }: TreeRow): void => {
    const others = closed.filter((one) => one[0] !== start || one[1] !== pid);
    setClosed(others.length < closed.length ? others : [...closed, [start, pid]]);
  };
  if (failure) return <FailureNotice failure={failure} />;
  if (answer?.total === 0) return <EmptyState title={`No process was seen on ${guest}`} />;
  return (
    <>
      <div className="process packet-head">
        <div className="packet">
          <span className="packet-time">Start</span>
          <span className="packet-figure">PID</span>
          <span className="process-line">Command line</span>
          <span className="packet-figure">Sockets</span>
          <span className="packet-figure">Lasted</span>
          <span className="packet-figure">Status</span>
        </div>
      </div>
      <VirtualRows
        key={guest}
        label="Processes"
        total={answer?.total ?? 0}
        reveal={answer?.revealed}
      >
        {(first, count) => (
          <Rows query={{ ...tree, first, count }} revealed={answer?.revealed} onToggle={toggle} />
        )}
      </VirtualRows>
    </>
  );
}
