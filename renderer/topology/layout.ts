import { type Box, contains, overlaps, type Point } from './geometry.ts';
import { type Block, placeInLayers } from './layers.ts';
import { CARD, linkedCardOf } from './metrics.ts';
import type { Picture, PictureGuest, PictureSegment } from './picture.ts';
import { gridOf, type Positions, positionOf } from './segment-grid.ts';

export interface PlacedSegment extends Box {
  name: string;
  segment: PictureSegment;
  /** Its place in the file, which picks its colour. */
  index: number;
  members: PlacedGuest[];
}

export interface PlacedGuest extends Box {
  name: string;
  guest: PictureGuest;
  /** The segment that it is drawn inside. Routers and guests on several stand outside, with links. */
  home?: string;
}

export interface Layout {
  segments: Map<string, PlacedSegment>;
  guests: Map<string, PlacedGuest>;
  /** Segments, and the guests outside them. */
  blocks: (PlacedSegment | PlacedGuest)[];
}

const CLEARANCE = 28;

export function placedNode(layout: Layout, name: string): PlacedSegment | PlacedGuest | undefined {
  return layout.segments.get(name) ?? layout.guests.get(name);
}

export function nodeAt(layout: Layout, point: Point): PlacedSegment | PlacedGuest | undefined {
  const block = layout.blocks.findLast((box) => contains(box, point));
  const members = block && 'members' in block ? block.members : [];
  return members.find((member) => contains(member, point)) ?? block;
}

/** A segment that has grown, or a new block among placed ones, pushes what it covers downwards. */
function separate(blocks: readonly Box[]): void {
  const settled: Box[] = [];
  for (const block of blocks) {
    const findCover = (): Box | undefined => settled.find((b) => overlaps(b, block, CLEARANCE / 2));
    for (let cover = findCover(); cover; cover = findCover()) {
      const right = cover.x + cover.width + CLEARANCE - block.x;
      const down = cover.y + cover.height + CLEARANCE - block.y;
      if (right < down) block.x += right;
      else block.y += down;
    }
    settled.push(block);
  }
}

function applyPositions(blocks: (Box & { name: string })[], positions: Positions): void {
  const pinned = blocks.filter(({ name }) => positionOf(positions, name));
  if (pinned.length === 0) return;
  for (const block of pinned) Object.assign(block, positionOf(positions, block.name));
  const loose = blocks.filter(({ name }) => !positionOf(positions, name));
  separate([...pinned.sort((a, b) => a.y + a.x / 2 - (b.y + b.x / 2)), ...loose]);
}

function sharersBesideOwners(guests: PictureGuest[]): PictureGuest[] {
  const places = new Map(guests.map(({ name }, index) => [name, index]));
  const placeOf = ({ name, networkOf }: PictureGuest): number =>
    (places.get(networkOf ?? name) ?? 0) + (networkOf ? 0.5 : 0);
  return guests.sort((a, b) => placeOf(a) - placeOf(b));
}

/** Places every node. Its cost grows in step with the number of guests. */
export function layOut(picture: Picture, positions: Positions = {}): Layout {
  const segments = new Map<string, PlacedSegment & Block>();
  const guests = new Map<string, PlacedGuest>();
  const unplaced = { x: 0, y: 0, ...CARD };
  picture.segments.forEach((segment, index) => {
    const { name } = segment;
    if (segments.has(name)) return;
    segments.set(name, { ...unplaced, name, segment, index, members: [], neighbours: [] });
  });

  const linked: (PlacedGuest & Block)[] = [];
  const footholdFirst = [...picture.guests].sort((a, b) => +b.isFoothold - +a.isFoothold);
  for (const guest of sharersBesideOwners(footholdFirst)) {
    const { name } = guest;
    if (guests.has(name) || segments.has(name)) continue;
    const neighbours = guest.interfaces.flatMap(({ network }) => segments.get(network) ?? []);
    const home = guest.role !== 'router' && guest.interfaces.length === 1 && neighbours[0];
    if (home) {
      const member = { ...unplaced, name, guest, home: home.name };
      home.members.push(member);
      guests.set(name, member);
      continue;
    }
    const { width, height } = linkedCardOf(guest);
    const block = { ...unplaced, width, height, name, guest, neighbours };
    for (const segment of neighbours) segment.neighbours.push(block);
    linked.push(block);
    guests.set(name, block);
  }

  const grids = [...segments.values()].map((placed) => {
    const members = placed.members.map(({ guest }) => guest);
    const { width, height, offsets } = gridOf(placed.segment, members, positions);
    return { placed: Object.assign(placed, { width, height }), offsets };
  });
  const blocks = [...segments.values(), ...linked];
  const foothold = [...guests.values()].find(({ guest }) => guest.isFoothold);
  const start = blocks.find(({ name }) => name === (foothold?.home ?? foothold?.name));
  placeInLayers(start ? [start, ...blocks] : blocks);
  applyPositions(blocks, positions);
  for (const { placed, offsets } of grids) {
    for (const member of placed.members) {
      const { x = 0, y = 0 } = offsets.get(member.name) ?? {};
      Object.assign(member, { x: placed.x + x, y: placed.y + y });
    }
  }
  return { segments, guests, blocks };
}
