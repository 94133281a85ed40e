import { ArrowRight, Ban, Check } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Arrow } from './arrows.ts';
import type { Link } from './links.ts';
import { seriesOf } from './SegmentShape.tsx';

const ARROW_ICONS = { allow: Check, deny: Ban, hop: ArrowRight };

export function LinkShape({ link, isBusy }: { link: Link; isBusy?: boolean }): ReactNode {
  return (
    <g
      className="shape-link"
      data-series={seriesOf(link.segmentIndex)}
      data-busy={isBusy ? '' : undefined}
    >
      <path d={link.path} />
      <circle cx={link.port.x} cy={link.port.y} r={5} />
    </g>
  );
}

export function ArrowShape({ arrow }: { arrow: Arrow }): ReactNode {
  const { path, tip, labelBox, label, kind } = arrow;
  const Icon = ARROW_ICONS[kind];
  return (
    <g className="shape-arrow" data-kind={kind}>
      <title>{`${arrow.from} → ${arrow.to}: ${kind === 'hop' ? '' : kind} ${label}`}</title>
      <path className="shape-arrow-line" d={path} />
      <path
        className="shape-arrow-tip"
        d="M1 0L-8 -4.5V4.5z"
        transform={`translate(${tip.x} ${tip.y}) rotate(${tip.angle})`}
      />
      {labelBox && (
        <g className="shape-arrow-label" transform={`translate(${labelBox.x} ${labelBox.y})`}>
          <rect className="shape-pill" width={labelBox.width} height={labelBox.height} rx={10} />
          <Icon x={7} y={4} size={12} aria-hidden />
          <text x={22} y={14}>
            {label}
          </text>
        </g>
      )}
    </g>
  );
}
