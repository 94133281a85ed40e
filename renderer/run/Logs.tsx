import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import { EmptyState, formatTime, SearchField, Select } from '../ui/index.ts';
import { type Log, MOST_LOG_LINES, mergeLogs } from './log-text.ts';

const LINE_HEIGHT = 19;

function Highlighted({ text, query }: { text: string; query: string }): ReactNode {
  const at = query ? text.toLowerCase().indexOf(query.toLowerCase()) : -1;
  if (at < 0) return text;
  const end = at + query.length;
  return (
    <>
      {text.slice(0, at)}
      <mark>{text.slice(at, end)}</mark>
      {text.slice(end)}
    </>
  );
}

interface LogsProps {
  logs: Log[];
  /** The guest or image to narrow to. */
  name?: string;
  onName(name: string | undefined): void;
}

export function Logs({ logs, name, onName }: LogsProps): ReactNode {
  const [query, setQuery] = useState('');
  const [source, setSource] = useState('');
  const scroller = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const rows = useMemo(() => {
    const isChosen = (log: Log): boolean =>
      (!name || log.name === name) && (!source || log.source === source);
    return mergeLogs(logs.filter(isChosen), query);
  }, [logs, name, source, query]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 12,
  });
  useLayoutEffect(() => {
    if (isFollowing.current) scroller.current?.scrollTo({ top: rows.length * LINE_HEIGHT });
  }, [rows]);
  const names = new Set([...logs.map((log) => log.name), ...(name ? [name] : [])]);

  return (
    <>
      <div className="run-log-filters">
        <SearchField label="Search logs" value={query} onValue={setQuery} />
        <Select
          aria-label="Guest or image"
          choices={[...names]}
          value={name ?? ''}
          onValue={(value) => onName(value || undefined)}
        >
          <option value="">Every guest and image</option>
        </Select>
        <Select aria-label="Source" value={source} onValue={setSource}>
          <option value="">Every source</option>
          <option value="recipe">Recipes</option>
          <option value="console">Consoles</option>
          <option value="player">The player</option>
          <option value="image">Image builds</option>
        </Select>
        <span className="spacer" />
        <span className="faint numeric truncate">
          {formatCount(rows.length, 'line')}
          {logs.some((log) => log.dropped > 0) &&
            ` (the last ${MOST_LOG_LINES.toLocaleString('en')} of each log)`}
        </span>
      </div>
      <div
        ref={scroller}
        className="scroll"
        role="log"
        aria-label="Logs"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isFollowing.current = scrollHeight - scrollTop - clientHeight < LINE_HEIGHT;
        }}
      >
        {rows.length === 0 && (
          <EmptyState title={query ? 'No line matches' : 'Nothing has been printed'}>
            Image builds, recipes and guest consoles print here.
          </EmptyState>
        )}
        <div className="run-log mono" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index];
            return (
              row && (
                <div
                  key={index}
                  className="run-log-line"
                  style={{ top: start, height: LINE_HEIGHT }}
                >
                  <time>{formatTime(row.wall)}</time>
                  <span className="run-log-name truncate" data-source={row.log.source}>
                    {row.log.name} <span className="faint">{row.log.source}</span>
                  </span>
                  <span>
                    <Highlighted text={row.text} query={query} />
                  </span>
                </div>
              )
            );
          })}
        </div>
      </div>
    </>
  );
}
