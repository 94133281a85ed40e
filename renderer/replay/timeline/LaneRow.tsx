import {
  Bot,
  Cpu,
  FileText,
  Flag,
  ListChecks,
  type LucideIcon,
  Network,
  ScrollText,
  SquareTerminal,
} from 'lucide-react';
import { type CSSProperties, memo, type ReactNode } from 'react';
import type { Lane, LaneDrawing, LaneKind, Moment } from '../../../core/analysis/replay/types.ts';
import type { TimeRange } from '../../../core/analysis/series.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { type Tone, ToneIcon } from '../../ui/index.ts';

const KINDS: Record<LaneKind, [LucideIcon, string]> = {
  stages: [ListChecks, 'stages'],
  goals: [Flag, 'goals'],
  transcript: [Bot, 'transcript'],
  terminal: [SquareTerminal, 'terminal'],
  segment: [Network, 'packets'],
  exec: [Cpu, 'processes'],
  telemetry: [FileText, 'telemetry'],
  log: [FileText, 'log'],
  console: [ScrollText, 'console'],
};
const STATES: Record<Lane['state'], [Tone, string]> = {
  verified: ['ok', 'Verified'],
  gaps: ['warn', 'Verified, with gaps'],
  unverified: ['danger', 'Unverified'],
};
const LEAST_LABEL_SHARE = 0.025;

/** Where a range lies in the view, in percent. It is clipped, since a browser draws huge boxes badly. */
export function placed({ from, to }: TimeRange, view: TimeRange): CSSProperties {
  const percent = (wall: number): number =>
    Math.max(-1, Math.min(101, ((wall - view.from) / (view.to - view.from)) * 100));
  return { left: `${percent(from)}%`, width: `${Math.max(0, percent(to) - percent(from))}%` };
}

export function placedAt(wall: number, view: TimeRange): CSSProperties {
  return { left: placed({ from: wall, to: wall }, view).left };
}

/** On a logarithmic scale, so that one packet still shows beside a flood. */
function Density(props: { counts: number[]; drawn: TimeRange; view: TimeRange }): ReactNode {
  const { counts, drawn, view } = props;
  const peak = Math.log1p(Math.max(4, ...counts));
  const bars = counts.map((count, bin) =>
    count > 0 ? `M${bin} 1h.8v-${(0.15 + (0.85 * Math.log1p(count)) / peak).toFixed(2)}h-.8z` : '',
  );
  const binsPerSecond = counts.length / (drawn.to - drawn.from);
  const box = `${(view.from - drawn.from) * binsPerSecond} 0 ${(view.to - view.from) * binsPerSecond} 1`;
  return (
    <svg className="lane-density" viewBox={box} preserveAspectRatio="none" aria-hidden>
      <path d={bars.join('')} />
    </svg>
  );
}

/** A label runs on to the next moment, whatever the length of its own. */
function Moments({ moments, view }: { moments: Moment[]; view: TimeRange }): ReactNode {
  return moments.map(({ wall, end, text, kind, failed }, place) => {
    const until = moments[place + 1]?.wall ?? view.to;
    const hasRoom = (until - Math.max(wall, view.from)) / (view.to - view.from) > LEAST_LABEL_SHARE;
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: two moments can be alike in every way.
      <span key={place} title={text} data-failed={failed} data-kind={kind}>
        {end !== undefined && end > wall && (
          <span className="lane-span" style={placed({ from: wall, to: end }, view)} />
        )}
        <span className="lane-moment" style={placed({ from: wall, to: until }, view)}>
          {hasRoom && <span>{text}</span>}
        </span>
      </span>
    );
  });
}

interface LaneRowProps {
  lane: Lane;
  isLoose: boolean;
  drawing?: LaneDrawing;
  /** The range that `drawing` was made for, which trails the view while it is zoomed. */
  drawn?: TimeRange;
  view: TimeRange;
}

export const LaneRow = memo(function LaneRow({
  lane,
  isLoose,
  drawing,
  drawn,
  view,
}: LaneRowProps): ReactNode {
  const [Icon, kind] = KINDS[lane.kind];
  const [tone, state] = STATES[lane.state];
  const showsDensity =
    lane.kind === 'segment' || lane.kind === 'terminal' || drawing?.moments.length === 0;
  return (
    <div
      className="lane"
      data-kind={lane.kind}
      data-lane={lane.id}
      data-testid={`lane-${lane.id}`}
      data-state={lane.state}
    >
      <div className="lane-label" title={`${lane.id}: ${state}`}>
        <Icon size={13} className="lane-icon" aria-hidden />
        <span className="truncate">{lane.name}</span>
        <span className="faint spacer">{kind}</span>
        <ToneIcon tone={isLoose ? 'neutral' : tone} size={12} />
        <span className="visually-hidden">{state}</span>
      </div>
      <div className="lane-track">
        {drawing && drawn && showsDensity && (
          <Density counts={drawing.counts} drawn={drawn} view={view} />
        )}
        {drawing && <Moments moments={drawing.moments} view={view} />}
        {lane.unverified && (
          <span className="lane-hole" data-tone="danger" style={placed(lane.unverified, view)}>
            <span>unverified</span>
          </span>
        )}
        {lane.gaps
          .filter(({ from, to }) => to >= view.from && from <= view.to)
          .map((gap) => (
            <span
              key={`${gap.from} ${gap.to} ${gap.cause}`}
              className="lane-hole"
              data-testid="lane-gap"
              title={`Gap: ${gap.cause}${gap.dropped > 0 ? `, ${formatCount(gap.dropped, 'item')} dropped` : ''}`}
              style={placed(gap, view)}
            >
              <span>{gap.cause}</span>
            </span>
          ))}
      </div>
    </div>
  );
});
