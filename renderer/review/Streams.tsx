import type { ReactNode } from 'react';
import type { Review } from '../../core/analysis/review/details.ts';
import type { Lane } from '../../core/analysis/review/outline.ts';
import { formatBytes, formatDuration } from '../../core/base/quantities.ts';
import { formatDateTime, Table } from '../ui/index.ts';

const STATES = ['chunk', 'unverified', 'gap'] as const;
const SHOWN = 200;

function Track({ lane, start, length }: { lane: Lane; start: number; length: number }): ReactNode {
  const x = (wall: number): number => ((wall - start) / length) * 995;
  const shape = (state: string): string =>
    lane.marks
      .filter((mark) => mark.state === state)
      .map(
        (mark) =>
          `M${x(mark.start)} ${state === 'gap' ? 0 : 4}H${x(mark.end) + 5}V${state === 'gap' ? 16 : 12}H${x(mark.start)}z`,
      )
      .join('');
  return (
    <svg
      viewBox="0 0 1000 16"
      preserveAspectRatio="none"
      role="img"
      aria-label={`${lane.stream} over time`}
    >
      {STATES.map((state) => (
        <path key={state} data-state={state} d={shape(state)} />
      ))}
    </svg>
  );
}

export function Streams({ review }: { review: Review }): ReactNode {
  const lanes = review.outlines.flatMap((outline) => outline.lanes);
  const marks = lanes.flatMap((lane) => lane.marks);
  if (marks.length === 0) return null;
  const start = marks.reduce(
    (least, mark) => Math.min(least, mark.start),
    Number.POSITIVE_INFINITY,
  );
  const length = marks.reduce((most, mark) => Math.max(most, mark.end - start), 0.001);
  const gaps = Object.values(review.report.writers).flatMap(({ writer, gaps }) =>
    gaps.map((gap) => ({ writer, ...gap })),
  );
  return (
    <section className="review-card review-streams">
      <div className="actions">
        <h3>Streams</h3>
        <span className="faint">
          {formatDuration(length)} from {formatDateTime(start)}, local time
        </span>
        <span className="spacer" />
        {STATES.map((state) => (
          <small key={state} className="review-key" data-state={state}>
            {state}
          </small>
        ))}
      </div>
      <div>
        {lanes.slice(0, SHOWN).map((lane) => (
          <div key={`${lane.writer}/${lane.stream}`} className="review-lane">
            <small className="faint truncate">{lane.writer}</small>
            <code className="truncate">{lane.stream}</code>
            <Track lane={lane} start={start} length={length} />
            <small className="faint numeric">{formatBytes(lane.bytes)}</small>
          </div>
        ))}
      </div>
      {gaps.length > 0 && (
        <Table columns={['Gap', 'Cause', 'At', 'Dropped']}>
          {gaps.slice(0, SHOWN).map(({ writer, stream, seq, cause, wall_start, dropped }) => (
            <tr key={`${writer}/${stream}#${seq}`}>
              <td className="mono">
                {stream}#{seq}
              </td>
              <td>{cause}</td>
              <td>+{formatDuration(wall_start - start)}</td>
              <td>{dropped || 'unknown'}</td>
            </tr>
          ))}
        </Table>
      )}
      {Math.max(lanes.length, gaps.length) > SHOWN && (
        <p className="faint">
          The first {SHOWN} are shown. <code>evidence verify --json</code> lists all.
        </p>
      )}
    </section>
  );
}
