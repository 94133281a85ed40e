import { Globe, Network } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Point, Size } from './geometry.ts';
import {
  CARD,
  DETAIL_CHARACTER,
  NAME_CHARACTER,
  SEGMENT_HEADER,
  segmentDetail,
} from './metrics.ts';
import { type PictureSegment, shorten } from './picture.ts';

/** A guest seen from too far away to read. */
export interface Tile extends Point {
  tone: string;
}

export interface SegmentShapeProps extends Size {
  segment: PictureSegment;
  index: number;
  isEmpty: boolean;
  /** Packets a second. */
  traffic?: number;
  tiles?: Tile[];
}

export function seriesOf(index: number): number {
  return (index % 6) + 1;
}

function tilePaths(tiles: readonly Tile[]): [string, string][] {
  const paths = new Map<string, string>();
  for (const { x, y, tone } of tiles) {
    paths.set(
      tone,
      `${paths.get(tone) ?? ''}M${x} ${y}h${CARD.width}v${CARD.height}h-${CARD.width}z`,
    );
  }
  return [...paths];
}

function formatRate(packets: number): string {
  const rate = packets >= 1000 ? `${Math.round(packets / 1000)}k` : String(Math.ceil(packets));
  return `${rate} pkt/s`;
}

function DistantContent({ segment, width, tiles = [] }: SegmentShapeProps): ReactNode {
  return (
    <>
      <text className="shape-banner" x={14} y={38}>
        {shorten(segment.name, Math.floor((width - 28) / 24))}
      </text>
      {tilePaths(tiles).map(([tone, path]) => (
        <path key={tone} className="shape-distant" data-tone={tone} d={path} />
      ))}
    </>
  );
}

function Content({ segment, width, height, isEmpty, traffic }: SegmentShapeProps): ReactNode {
  const Icon = segment.mode === 'isolated' ? Network : Globe;
  return (
    <>
      <Icon className="shape-icon" x={15} y={16} size={18} aria-hidden />
      <text className="shape-name" x={42} y={22}>
        {shorten(segment.name, Math.floor((width - 122) / NAME_CHARACTER))}
      </text>
      <text className="shape-detail" x={42} y={38}>
        {shorten(segmentDetail(segment), Math.floor((width - 52) / DETAIL_CHARACTER))}
      </text>
      {traffic ? (
        <text className="shape-traffic" x={width - 12} y={22} textAnchor="end">
          {formatRate(traffic)}
        </text>
      ) : null}
      {isEmpty && (
        <text
          className="shape-faint"
          x={width / 2}
          y={(height + SEGMENT_HEADER) / 2}
          textAnchor="middle"
        >
          no guests of its own
        </text>
      )}
    </>
  );
}

export function SegmentShape(props: SegmentShapeProps): ReactNode {
  const { segment, index, width, height, traffic, tiles } = props;
  return (
    <g className="shape-segment" data-series={seriesOf(index)} data-busy={traffic ? '' : undefined}>
      <title>{`${segment.name}\n${segmentDetail(segment)}`}</title>
      <rect className="shape-ground" width={width} height={height} rx={14} />
      <rect className="shape-zone" width={width} height={height} rx={14} />
      {tiles ? <DistantContent {...props} /> : <Content {...props} />}
    </g>
  );
}
