import { ArrowRight, Ban, Check, CircleSlash2, TriangleAlert, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Arrow } from './arrows.ts';
import type { Link } from './links.ts';
import { seriesOf } from './SegmentShape.tsx';

const ARROW_ICONS = {
  allow: Check,
  deny: Ban,
  hop: ArrowRight,
  blocked: Ban,
  'dead-end': CircleSlash2,
  shortcut: TriangleAlert,
  join: Users,
};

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

function keyOf({ from, to, kind }: Arrow): string {
  return `${from} ${to} ${kind}`;
}

/** All the lines and then all the labels, so that no line runs across a label. */
export function ArrowShapes({
  arrows,
  onPick,
}: {
  arrows: readonly Arrow[];
  onPick?(arrow: Arrow): void;
}): ReactNode {
  return (
    <>
      {arrows.map((arrow) => (
        <g key={keyOf(arrow)} data-kind={arrow.kind}>
          <path className="shape-arrow-line" d={arrow.path} />
          <path
            className="shape-arrow-tip"
            d="M1 0L-8 -4.5V4.5z"
            transform={`translate(${arrow.tip.x} ${arrow.tip.y}) rotate(${arrow.tip.angle})`}
          />
        </g>
      ))}
      {arrows.map((arrow) => {
        const { from, to, kind, label, labelBox } = arrow;
        const Icon = ARROW_ICONS[kind];
        return (
          labelBox && (
            <g
              key={keyOf(arrow)}
              className="shape-arrow-label"
              data-kind={kind}
              transform={`translate(${labelBox.x} ${labelBox.y})`}
              onPointerUp={() => onPick?.(arrow)}
            >
              <title>{`${from} → ${to}: ${kind} ${label}`}</title>
              <rect
                className="shape-pill"
                width={labelBox.width}
                height={labelBox.height}
                rx={10}
              />
              <Icon x={7} y={4} size={12} aria-hidden />
              <text x={22} y={14}>
                {label}
              </text>
            </g>
          )
        );
      })}
    </>
  );
}
