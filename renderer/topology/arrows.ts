import { type Box, boundsOf, centreOf, contains, overlaps, type Point } from './geometry.ts';
import { type Layout, placedNode } from './layout.ts';
import { linksOf } from './links.ts';
import { DETAIL_CHARACTER, SEGMENT_HEADER } from './metrics.ts';
import { summarize } from './picture.ts';

/** Traffic between two nodes: what a rule allows or denies, one hop of a path, or an attempt beside it. */
export interface Flow {
  from: string;
  to: string;
  kind: 'allow' | 'deny' | 'hop' | 'blocked' | 'dead-end' | 'shortcut' | 'join';
  label: string;
  /** The first rule that it stands for. */
  rule?: { router: string; index: number };
}

export interface Arrow extends Flow {
  path: string;
  tip: Point & { angle: number };
  /** Absent when there is no free spot for it. */
  labelBox?: Box;
  bounds: Box;
}

type Curve = [Point, Point, Point, Point];

/** More than this many at once are a tangle, so then only those of the selection are drawn. */
const MOST_FLOWS = 12;
const SAMPLES = 32;
const LABEL_SPOTS = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74];
/** How far a curve runs straight out of its start, and straight into its end. */
const EVEN_REACHES = [50, 100, 170, 260].map((reach) => [reach, reach]);
const UNEVEN_REACHES = [40, 130, 260, 420].flatMap((out, _, all) => all.map((into) => [out, into]));
/** Beyond this many guests, the wider search for a clear curve would slow an edit. */
const FEW_GUESTS = 30;
const RIGHT = { x: 1, y: 0 };
const LEFT = { x: -1, y: 0 };
const DOWN = { x: 0, y: 1 };
const UP = { x: 0, y: -1 };

export function policyFlows(layout: Layout, selected: ReadonlySet<string>): Flow[] {
  const byCidr = new Map([...layout.segments.values()].map((s) => [s.segment.cidr, s.name]));
  const flows = new Map<string, Flow & { services: Set<string>; isSelected: boolean }>();
  for (const { name: router, guest } of layout.guests.values()) {
    guest.rules.forEach((rule, index) => {
      const [from = '', to = ''] = [rule.from, rule.to].map((end) => byCidr.get(end) ?? end);
      if (!placedNode(layout, from) || !placedNode(layout, to) || from === to) return;
      const id = `${from} ${to} ${rule.action}`;
      const flow = flows.get(id) ?? {
        from,
        to,
        kind: rule.action,
        label: '',
        rule: { router, index },
        services: new Set<string>(),
        isSelected: false,
      };
      for (const service of rule.services) flow.services.add(service);
      flow.label = summarize([...flow.services], 12);
      flow.isSelected ||= [router, from, to].some((name) => selected.has(name));
      if (flow.label) flows.set(id, flow);
    });
  }
  const all = [...flows.values()];
  const shown = all.length <= MOST_FLOWS ? all : all.filter((flow) => flow.isSelected);
  return shown.length <= MOST_FLOWS ? shown : [];
}

function pointOn([a, b, c, d]: Curve, t: number): Point {
  const u = 1 - t;
  const mix = (axis: 'x' | 'y'): number =>
    u ** 3 * a[axis] + 3 * u * u * t * b[axis] + 3 * u * t * t * c[axis] + t ** 3 * d[axis];
  return { x: mix('x'), y: mix('y') };
}

/** A point on one side of a box; `shift` runs along that side from -1 to 1. */
function portOn(box: Box, side: Point, shift: number): Point {
  const { x, y } = centreOf(box);
  return {
    x: x + (side.x * (box.width + 4)) / 2 + Math.abs(side.y) * shift * (box.width / 2 - 16),
    y: y + (side.y * (box.height + 4)) / 2 + Math.abs(side.x) * shift * (box.height / 2 - 14),
  };
}

function* candidates(from: Box, to: Box, reaches: number[][]): Generator<Curve> {
  const push = (point: Point, side: Point, reach: number): Point => ({
    x: point.x + side.x * reach,
    y: point.y + side.y * reach,
  });
  for (const out of [RIGHT, LEFT, DOWN, UP]) {
    for (const into of [RIGHT, LEFT, DOWN, UP]) {
      for (const [startShift = 0, endShift = 0] of [
        [0, 0],
        [0.8, 0.8],
        [-0.8, -0.8],
        [0.8, -0.8],
        [-0.8, 0.8],
      ]) {
        const start = portOn(from, out, startShift);
        const end = portOn(to, into, endShift);
        for (const [outward = 0, inward = 0] of reaches) {
          yield [start, push(start, out, outward), push(end, into, inward), end];
        }
      }
    }
  }
}

/** What an arrow must keep off: inside its own ends' segments, only the heading and the guests. */
function obstaclesFor(layout: Layout, flow: Flow): Box[] {
  const homes = [flow.from, flow.to].map((name) => layout.guests.get(name)?.home);
  return layout.blocks.flatMap((block): Box[] =>
    'members' in block && homes.includes(block.name) && block.members.length <= 30
      ? [
          { ...block, width: Math.min(block.width, 260), height: SEGMENT_HEADER - 8 },
          ...block.members,
        ]
      : [block],
  );
}

interface Occupied {
  links: Box[];
  labels: Box[];
  points: Point[];
}

function routeFlow(
  layout: Layout,
  flow: Flow,
  from: Box,
  to: Box,
  occupied: Occupied,
): Arrow | undefined {
  const area = boundsOf([from, to]);
  const near = (box: Box): boolean => overlaps(box, area, 320);
  const obstacles = [...obstaclesFor(layout, flow).filter(near), ...occupied.labels];
  const links = occupied.links.filter(near);
  const labelObstacles = [...layout.blocks.filter(near), ...links, ...occupied.labels];
  const width = Math.ceil(flow.label.length * DETAIL_CHARACTER) + 30;
  let best: { cost: number; curve: Curve; points: Point[]; labelBox?: Box } | undefined;
  function* curves(): Generator<Curve> {
    yield* candidates(from, to, EVEN_REACHES);
    const isBlocked = best?.points.some((point) => obstacles.some((box) => contains(box, point)));
    if (isBlocked && layout.guests.size <= FEW_GUESTS) yield* candidates(from, to, UNEVEN_REACHES);
  }
  for (const curve of curves()) {
    const points: Point[] = [];
    let cost = 0;
    for (let step = 0; step <= SAMPLES && cost < (best?.cost ?? Infinity); step++) {
      const point = pointOn(curve, step / SAMPLES);
      const last = points.at(-1) ?? point;
      cost += Math.hypot(point.x - last.x, point.y - last.y);
      const margin = step < 3 || step > SAMPLES - 3 ? 0 : 8;
      if (obstacles.some((box) => contains(box, point, margin))) cost += 400;
      if (links.some((box) => contains(box, point, 10))) cost += 30;
      if (occupied.points.some(({ x, y }) => Math.abs(x - point.x) + Math.abs(y - point.y) < 16))
        cost += 50;
      points.push(point);
    }
    if (best && cost >= best.cost) continue;
    const labelBox = LABEL_SPOTS.map((t) => pointOn(curve, t))
      .map(({ x, y }) => ({ x: x - width / 2, y: y - 10, width, height: 20 }))
      .find(
        (box) =>
          !labelObstacles.some((other) => overlaps(box, other, 5)) &&
          !occupied.points.some((point) => contains(box, point, 3)),
      );
    if (!labelBox) cost += 600;
    if (!best || cost < best.cost) best = { cost, curve, points, labelBox };
  }
  if (!best) return undefined;
  const { curve, points, labelBox } = best;
  const [start, first, second, end] = curve;
  occupied.points.push(...points);
  if (labelBox) occupied.labels.push(labelBox);
  const angle = (Math.atan2(end.y - second.y, end.x - second.x) * 180) / Math.PI;
  return {
    ...flow,
    path: `M${start.x} ${start.y}C${first.x} ${first.y} ${second.x} ${second.y} ${end.x} ${end.y}`,
    tip: { ...end, angle },
    labelBox,
    bounds: boundsOf([...points.map((p) => ({ ...p, width: 0, height: 0 })), labelBox ?? from]),
  };
}

let lastRouted: { signature: string; arrows: Arrow[] } | undefined;

/** Gives each flow the shortest curve that stays clear of nodes, labels and the other arrows. */
export function routeArrows(layout: Layout, flows: readonly Flow[]): Arrow[] {
  // The search is the slowest part of drawing, and most edits move nothing.
  const ends = flows.flatMap(({ from, to }) => [placedNode(layout, from), placedNode(layout, to)]);
  const boxes = [...layout.blocks, ...ends].map(
    (box) => box && [box.x, box.y, box.width, box.height],
  );
  const signature = JSON.stringify([flows, boxes]);
  if (lastRouted?.signature === signature) return lastRouted.arrows;
  const links = linksOf(layout).flatMap(({ stretches }) => stretches);
  const occupied: Occupied = { links, labels: [], points: [] };
  const arrows = flows.flatMap((flow) => {
    const from = placedNode(layout, flow.from);
    const to = placedNode(layout, flow.to);
    return (from && to && routeFlow(layout, flow, from, to, occupied)) || [];
  });
  lastRouted = { signature, arrows };
  return arrows;
}

export function pictureBounds(layout: Layout, arrows: readonly Arrow[]): Box {
  return boundsOf([...layout.blocks, ...arrows.map((arrow) => arrow.bounds)]);
}
