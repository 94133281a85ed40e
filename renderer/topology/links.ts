import { getSmoothStepPath, Position } from '@xyflow/react';
import { type Box, boundsOf, centreOf, clamp, type Point } from './geometry.ts';
import type { Layout } from './layout.ts';

/** The line from a guest that stands outside the segments to one that it is attached to. */
export interface Link {
  guest: string;
  network: string;
  segmentIndex: number;
  path: string;
  /** Where it meets the segment. */
  port: Point;
  /** Its straight stretches, for labels to keep off. */
  stretches: Box[];
}

const INSET = 28;
const TURN = 22;
const NEXT_ROW = 140;

function route(guest: Box, segment: Box): Pick<Link, 'path' | 'port' | 'stretches'> {
  const centre = centreOf(guest);
  const isBelow = segment.y >= guest.y + guest.height;
  const isAbove = segment.y + segment.height <= guest.y;
  const isRight = centreOf(segment).x > centre.x;
  const gap = isBelow ? segment.y - guest.y - guest.height : guest.y - segment.y - segment.height;
  // From rows further down, the way up is the aisle under the segment's centre.
  const portX = isAbove && gap > NEXT_ROW ? centreOf(segment).x : centre.x;
  const ends =
    isBelow || isAbove
      ? {
          sourceX: centre.x,
          sourceY: isBelow ? guest.y + guest.height : guest.y,
          sourcePosition: isBelow ? Position.Bottom : Position.Top,
          targetX: clamp(portX, segment.x + INSET, segment.x + segment.width - INSET),
          targetY: isBelow ? segment.y : segment.y + segment.height,
          targetPosition: isBelow ? Position.Top : Position.Bottom,
          centerY: Math.max(segment.y, guest.y) - Math.min(TURN, gap / 2),
        }
      : {
          sourceX: isRight ? guest.x + guest.width : guest.x,
          sourceY: centre.y,
          sourcePosition: isRight ? Position.Right : Position.Left,
          targetX: isRight ? segment.x : segment.x + segment.width,
          targetY: clamp(centre.y, segment.y + INSET, segment.y + segment.height - INSET),
          targetPosition: isRight ? Position.Left : Position.Right,
        };
  const [path] = getSmoothStepPath({ ...ends, borderRadius: 10, offset: 4 });
  const start = { x: ends.sourceX, y: ends.sourceY };
  const port = { x: ends.targetX, y: ends.targetY };
  const turns = [start, port].map(({ x, y }) =>
    ends.centerY === undefined ? { x: (start.x + port.x) / 2, y } : { x, y: ends.centerY },
  );
  const corners = [start, ...turns, port].map((point) => ({ ...point, width: 0, height: 0 }));
  return { path, port, stretches: [0, 1, 2].map((at) => boundsOf(corners.slice(at, at + 2))) };
}

/** `dragged` holds the present corner of each block that is being moved. */
export function linksOf(layout: Layout, dragged?: ReadonlyMap<string, Point>): Link[] {
  const now = (block: Box & { name: string }): Box => ({ ...block, ...dragged?.get(block.name) });
  return layout.blocks.flatMap((block) => {
    if (!('guest' in block)) return [];
    const networks = new Set(block.guest.interfaces.map(({ network }) => network));
    return [...networks].flatMap((network) => {
      const segment = layout.segments.get(network);
      if (!segment) return [];
      const shape = route(now(block), now(segment));
      return [{ guest: block.name, network, segmentIndex: segment.index, ...shape }];
    });
  });
}
