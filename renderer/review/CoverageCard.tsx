import type { ReactNode } from 'react';
import { formatDuration } from '../../core/base/quantities.ts';
import {
  type Interval,
  type SourceCoverage,
  secondsIn,
} from '../../core/verify/record/coverage/intervals.ts';
import type { Report } from '../../core/verify/report.ts';
import { Table, ToneIcon } from '../ui/index.ts';
import { useReplayLink } from './replay-link.ts';

const SHOWN = 200;
/** In thousandths of the track, so that an instant still shows. */
const NARROWEST = 4;

const CAUSE_WORDS = new Map([
  ['canary-missing', 'a canary was sent and never seen'],
  ['frames-missing', 'the bridge counted more frames than were captured'],
  ['unproven', 'no proof covers this time'],
  ['never-proven', 'no proof at all'],
  ['never-started', 'the record ends before it started'],
  ['record-ends', 'the record ends before the run did'],
  ['watermark-stall', 'the log was quiet for longer than declared'],
  ['producer-stopped', 'the program that writes the log was suspended'],
  ['producer-gone', 'the program that writes the log ended, or let go of it'],
  ['watermark-regression', 'the log was cut or rewritten'],
  ['capture-restart', 'the capture died and was started again'],
  ['withheld', 'the sender withheld it'],
  ['absent', 'the file does not exist'],
  ['wall-jump', 'the wall clock jumped'],
]);

/** With nothing declared there is no whole to be a share of. */
function amount(source: SourceCoverage, declared: boolean): string {
  const seconds = secondsIn(source.covered);
  if (!declared) return formatDuration(seconds);
  if (source.uncovered.length === 0) return '100%';
  return `${Math.min(99, Math.floor((100 * seconds) / (secondsIn([source]) || 1)))}%`;
}

interface TrackProps {
  source: SourceCoverage;
  whole: Interval;
  declared: boolean;
}

function Track({ source, whole, declared }: TrackProps): ReactNode {
  const x = (wall: number): number =>
    ((wall - whole.start) / (whole.end - whole.start || 1)) * (1000 - NARROWEST);
  const bars = (parts: Interval[], top: number): string =>
    parts
      .map(({ start, end }) => `M${x(start)} ${top}H${x(end) + NARROWEST}V${16 - top}H${x(start)}z`)
      .join('');
  const label = `${source.stream}: ${amount(source, declared)} covered`;
  return (
    <svg viewBox="0 0 1000 16" preserveAspectRatio="none" role="img" aria-label={label}>
      <path data-state={declared ? 'covered' : 'alive'} d={bars(source.covered, 5)} />
      <path data-state="uncovered" d={bars(source.uncovered, 0)} />
    </svg>
  );
}

function explanation({ coverage: { declared, sources } }: Report): string {
  if (!declared) {
    return 'This record declares no sources. Its heartbeats show when a collector was alive, not that it could see.';
  }
  const period = sources.find(({ proof }) => proof === 'canaries')?.period_s;
  if (period === undefined) {
    return "Declared before any guest ran. Canaries and the kernel's own counts prove that nothing was lost.";
  }
  return `Declared before any guest ran. Canaries prove each capture and witness; blindness shorter than ${period} s can go unseen.`;
}

export function CoverageCard({ report }: { report: Report }): ReactNode {
  const replay = useReplayLink();
  const { declared, sources, unobserved } = report.coverage;
  if (sources.length + unobserved.length === 0) return null;
  const whole = {
    start: sources.reduce((least, { start }) => Math.min(least, start), Number.POSITIVE_INFINITY),
    end: sources.reduce((most, { end }) => Math.max(most, end), 0),
  };
  const holes = sources.flatMap(({ stream, uncovered }) =>
    uncovered.map((hole) => ({ stream, ...hole })),
  );
  return (
    <section className="review-card review-streams" data-testid="coverage">
      <div className="actions">
        <h3>Coverage</h3>
        {sources.length > 0 && <span className="faint">{formatDuration(secondsIn([whole]))}</span>}
        <span className="spacer" />
        {[declared ? 'covered' : 'alive', 'uncovered'].map((state) => (
          <small key={state} className="review-key" data-state={state}>
            {state}
          </small>
        ))}
      </div>
      <p className="faint">{explanation(report)}</p>
      <div>
        {sources.slice(0, SHOWN).map((source) => (
          <div key={source.stream} className="review-lane review-source">
            <ToneIcon
              size={13}
              tone={source.uncovered.length > 0 ? 'warn' : declared ? 'ok' : 'neutral'}
            />
            <code className="truncate">{source.stream}</code>
            <small className="faint">{source.proof}</small>
            <Track source={source} whole={whole} declared={declared} />
            <small className="faint numeric">{amount(source, declared)}</small>
          </div>
        ))}
      </div>
      {holes.length > 0 && (
        <Table columns={['Uncovered', 'From', 'For', 'Why']}>
          {holes.slice(0, SHOWN).map(({ stream, start, end, causes }) => (
            <tr key={`${stream} ${start}`}>
              <td className="mono">{stream}</td>
              <td>
                <button
                  type="button"
                  className="review-link"
                  title="Open in Replay"
                  onClick={() => replay({ wall: start })}
                >
                  +{formatDuration(start - whole.start)}
                </button>
              </td>
              <td>{formatDuration(end - start)}</td>
              <td>{causes.map((cause) => CAUSE_WORDS.get(cause) ?? cause).join('; ')}</td>
            </tr>
          ))}
        </Table>
      )}
      {unobserved.slice(0, SHOWN).map(({ stream, reason }) => (
        <p key={stream} className="faint">
          <code>{stream}</code> was not observed: {reason}.
        </p>
      ))}
      {Math.max(sources.length, holes.length, unobserved.length) > SHOWN && (
        <p className="faint">
          The first {SHOWN} are shown. <code>evidence verify --json</code> lists all.
        </p>
      )}
    </section>
  );
}
