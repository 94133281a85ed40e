import { useVirtualizer } from '@tanstack/react-virtual';
import { Search } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import type { SearchHit, SearchProgress } from '../../core/analysis/eval/types.ts';
import type { Failure } from '../../core/base/errors.ts';
import { formatCount, formatElapsed } from '../../core/base/quantities.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { statistics } from '../../core/verify/eval/statistics.ts';
import { meanWords } from '../../core/verify/eval/words.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { Button, EmptyState, FailureNotice, Form, SearchField, Spinner } from '../ui/index.ts';
import { Marked } from '../ui/Marked.tsx';
import type { Arrange, Arranged } from './arrangement.ts';
import { rowKey, rowName } from './grid/row-key.ts';
import { scoreText } from './labels.ts';
import type { RecordLinks } from './record-links.ts';

const HIT_HEIGHT = 28;
const MAX_SOUGHT = 1000;
/** About 60,000 samples. The server hangs up on a message that is not much longer. */
const MAX_LISTING_CHARACTERS = 24e6;
const TOO_MANY: Failure = {
  code: 'invalid-input',
  message: 'This eval has too many samples to search here.',
  hint: 'Search its log with Inspect, or one record in Replay.',
};

type Found = Partial<SearchProgress> & { failure?: Failure };

/** Searches the rows as they were when it was asked, so that one that ends meanwhile restarts nothing. */
function useSearch(rows: EvalRow[], logFile: string | null, text: string, round: number): Found {
  const [found, setFound] = useState<Found>({});
  // biome-ignore lint/correctness/useExhaustiveDependencies: as above.
  useEffect(() => {
    setFound({});
    if (!text) return;
    const samples = rows.map(({ id, epoch, attempt, record, seals }) => {
      return { id, epoch, attempt, record, seals };
    });
    if (JSON.stringify(samples).length > MAX_LISTING_CHARACTERS)
      return setFound({ failure: TOO_MANY });
    return follow<SearchProgress>({
      open: (signal) => api.evals.search({ samples, logFile, text }, { signal }),
      each: (more, first) =>
        setFound(({ hits = [] }) => ({ ...more, hits: [...(first ? [] : hits), ...more.hits] })),
      failed: (error) => setFound({ failure: failureOf(error) }),
    });
  }, [text, round]);
  return found;
}

function tally({ hits = [], matches = 0, searched = 0, total, unread, state }: Found): string {
  const samples = new Set(hits.map(rowKey)).size;
  return [
    `${formatCount(matches, 'match', 'matches')} in ${samples} of ${formatCount(searched, 'sample')}`,
    state === 'cut-short' && `, where it stopped, of ${total}`,
    matches > hits.length && `; the first few of each are listed`,
    Boolean(unread) && `; ${formatCount(unread ?? 0, 'record')} could not be read`,
  ]
    .filter(Boolean)
    .join('');
}

/** Whether the samples that have it did better. It needs them all searched. */
function contrast({ hits = [], state, unread }: Found, rows: EvalRow[]): string | undefined {
  if (state !== 'finished' || unread) return undefined;
  const keys = new Set(hits.map(rowKey));
  const [having, others] = [true, false].map((has) =>
    statistics(rows.filter((row) => keys.has(rowKey(row)) === has)),
  );
  if (!having?.counted || !others?.counted) return undefined;
  return `. They score ${meanWords(having)}, and the others ${meanWords(others)}.`;
}

interface HitsProps {
  hits: SearchHit[];
  sought: string;
  rows: EvalRow[];
  links: RecordLinks;
}

function Hits({ hits: arrived, sought, rows, links }: HitsProps): ReactNode {
  const places = useMemo(() => new Map(rows.map((row, place) => [rowKey(row), place])), [rows]);
  const hits = useMemo(() => {
    const placeOf = (hit: SearchHit): number => places.get(rowKey(hit)) ?? 0;
    return arrived.toSorted((a, b) => placeOf(a) - placeOf(b));
  }, [arrived, places]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: hits.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => HIT_HEIGHT,
    overscan: 10,
    useFlushSync: false,
  });
  return (
    <div className="scroll" ref={scroller}>
      <ul className="eval-hits" aria-label="Matches" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start: top }) => {
          const hit = hits[index] as SearchHit;
          const { kind, label, text, wall } = hit;
          const row = rows[places.get(rowKey(hit)) ?? -1];
          return (
            <li key={index} style={{ top }} aria-posinset={index + 1} aria-setsize={hits.length}>
              <button
                type="button"
                className="eval-hit"
                disabled={!row?.record}
                onClick={() => row && links.replay(row, { wall: wall ?? undefined })}
              >
                <strong className="truncate">{rowName(hit)}</strong>
                <span className="numeric" title="Its score">
                  {row?.left_out === null ? scoreText(row) : '–'}
                </span>
                <span className="faint numeric">
                  {wall !== null && row?.started ? formatElapsed(wall - row.started) : ''}
                </span>
                <span className="muted truncate">
                  {kind === 'message' ? `${label} message` : `${kind}, ${label}`}
                </span>
                <code className="truncate">
                  <Marked line={text} sought={sought} />
                </code>
              </button>
            </li>
          );
        })}
      </ul>
    </div>
  );
}

interface SearchTabProps {
  rows: EvalRow[];
  logFile: string | null;
  arranged: Arranged;
  arrange: Arrange;
  links: RecordLinks;
}

export function SearchTab({ rows, logFile, arranged, arrange, links }: SearchTabProps): ReactNode {
  const { typed, sought } = arranged;
  const [round, setRound] = useState(0);
  const found = useSearch(rows, logFile, sought, round);
  const { hits = [], state = 'searching', failure } = found;
  const scores = useMemo(() => contrast(found, rows), [found, rows]);
  const isBusy = sought !== '' && state === 'searching' && !failure;
  const search = (): void => {
    arrange({ sought: typed.trim() ? typed : '' });
    setRound(round + 1);
  };
  return (
    <>
      <Form className="eval-tools" onSubmit={search}>
        <SearchField
          label="Search every sample"
          maxLength={MAX_SOUGHT}
          value={typed}
          onValue={(text) => arrange({ typed: text, ...(text ? {} : { sought: '' }) })}
        />
        <Button type="submit">Search</Button>
        {isBusy && <Spinner />}
        <span className="muted spacer" role="status" data-testid="eval-matches">
          {found.state && tally(found)}
          {scores}
        </span>
      </Form>
      {failure && <FailureNotice failure={failure} />}
      {hits.length > 0 && <Hits {...{ hits, sought, rows, links }} />}
      {hits.length === 0 && !isBusy && !failure && (
        <EmptyState icon={Search} title={sought ? 'No sample has that' : 'Search every sample'}>
          Commands, their output, submissions and the agent's messages are searched, as plain text
          in any case. A match opens Replay at its moment.
        </EmptyState>
      )}
    </>
  );
}
