import { clamp, type Point, type Size } from './geometry.ts';
import {
  CELL,
  DETAIL_CHARACTER,
  NAME_CHARACTER,
  SEGMENT_HEADER,
  SEGMENT_PADDING,
  segmentDetail,
} from './metrics.ts';
import type { PictureGuest, PictureSegment } from './picture.ts';

export type Positions = Readonly<Record<string, Point>>;

export interface SegmentGrid extends Size {
  /** Each member's offset from the segment's corner. */
  offsets: Map<string, Point>;
}

interface Cell {
  column: number;
  row: number;
}

export function positionOf(positions: Positions, name: string): Point | undefined {
  return Object.hasOwn(positions, name) ? positions[name] : undefined;
}

/** A stored position far outside the grid is from when the guest was elsewhere, and is ignored. */
function chosenCell(position: Point, corner: Point, count: number): Cell | undefined {
  const column = Math.round((position.x - corner.x - SEGMENT_PADDING) / CELL.width);
  const row = Math.round((position.y - corner.y - SEGMENT_HEADER) / CELL.height);
  const isNear = [column, row].every((index) => index >= 0 && index <= count);
  return isNear ? { column, row } : undefined;
}

/** Seats a segment's guests in a grid: where the author put them, else in the first free cell. */
export function gridOf(
  segment: PictureSegment,
  members: readonly PictureGuest[],
  positions: Positions,
): SegmentGrid {
  const corner = positionOf(positions, segment.name);
  const cells = new Map<string, Cell>();
  const taken = new Set<string>();
  const seat = (name: string, cell: Cell | undefined): void => {
    if (!cell || taken.has(`${cell.column},${cell.row}`)) return;
    taken.add(`${cell.column},${cell.row}`);
    cells.set(name, cell);
  };
  for (const { name } of members) {
    const position = positionOf(positions, name);
    if (position && corner) seat(name, chosenCell(position, corner, members.length));
  }
  const columns = members.length <= 3 ? 3 : Math.ceil(Math.sqrt(members.length * 0.55));
  let next = 0;
  for (const { name } of members) {
    for (; !cells.has(name); next++) {
      seat(name, { column: next % columns, row: Math.floor(next / columns) });
    }
  }

  const offsets = new Map<string, Point>();
  const header = Math.max(
    segment.name.length * NAME_CHARACTER + 130,
    segmentDetail(segment).length * DETAIL_CHARACTER + 56,
  );
  let width = clamp(Math.ceil(header / 4) * 4, CELL.width + SEGMENT_PADDING, 2 * CELL.width);
  let height = SEGMENT_HEADER + CELL.height;
  for (const [name, { column, row }] of cells) {
    const x = SEGMENT_PADDING + column * CELL.width;
    const y = SEGMENT_HEADER + row * CELL.height;
    offsets.set(name, { x, y });
    width = Math.max(width, x + CELL.width);
    height = Math.max(height, y + CELL.height);
  }
  return { width, height, offsets };
}
