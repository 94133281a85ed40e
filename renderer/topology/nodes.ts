import type { Node } from '@xyflow/react';
import type { GuestShapeProps } from './GuestShape.tsx';
import type { Point } from './geometry.ts';
import type { Layout, PlacedGuest, PlacedSegment } from './layout.ts';
import type { Mark } from './picture.ts';
import type { SegmentShapeProps, Tile } from './SegmentShape.tsx';

export interface Problems {
  severity: 'error' | 'warning';
  messages: string[];
}

/** What a view adds to the picture, by node name. */
export interface Decorations {
  selected: ReadonlySet<string>;
  marks?: ReadonlyMap<string, Mark>;
  problems?: ReadonlyMap<string, Problems>;
  traffic?: ReadonlyMap<string, number>;
}

export type DiagramNode = Node<
  { shape: SegmentShapeProps | GuestShapeProps; problems?: Problems },
  'shape'
>;

/** More guests than this are drawn as tiles wherever their cards could not be read. */
export const CROWD = 60;

function describe({ guest }: PlacedGuest, mark: Mark | undefined): string {
  const role = guest.isFoothold && guest.role === 'host' ? 'foothold host' : guest.role;
  const addresses = guest.interfaces.map(({ network, ip }) =>
    ip ? `${ip} on ${network}` : network,
  );
  const goals = guest.goals.map(
    ({ id, isAchieved }) => `goal ${id}${isAchieved ? ' achieved' : ''}`,
  );
  const shares = guest.networkOf && `shares the network of ${guest.networkOf}`;
  return [`${role} ${guest.name}`, guest.isVm && 'VM', shares, ...addresses, ...goals, mark?.text]
    .filter(Boolean)
    .join(', ');
}

function tileOf(
  member: PlacedGuest,
  home: Point,
  { marks, problems, selected }: Decorations,
): Tile {
  const isAlarming = member.guest.isFoothold || problems?.has(member.name);
  const own = marks?.get(member.name)?.tone ?? (isAlarming ? 'danger' : 'plain');
  const tone = selected.has(member.name) ? 'info' : own;
  return { x: member.x - home.x, y: member.y - home.y, tone };
}

function frameOf(
  placed: PlacedGuest | PlacedSegment,
  { selected }: Decorations,
): Omit<DiagramNode, 'data'> {
  const { name, x, y, width, height } = placed;
  const size = { width, height };
  // With its size and handles given, React Flow need not mount a node to learn whether it is in view.
  return {
    id: name,
    type: 'shape',
    position: { x, y },
    ...size,
    measured: size,
    handles: [],
    selected: selected.has(name),
  };
}

function guestNode(
  placed: PlacedGuest,
  decorations: Decorations,
  home?: PlacedSegment,
): DiagramNode {
  const mark = decorations.marks?.get(placed.name);
  return {
    ...frameOf(placed, decorations),
    ...(home && { parentId: home.name, position: { x: placed.x - home.x, y: placed.y - home.y } }),
    zIndex: 2,
    ariaLabel: describe(placed, mark),
    data: {
      shape: { guest: placed.guest, isMember: Boolean(home), mark },
      problems: decorations.problems?.get(placed.name),
    },
  };
}

/** Segments that are not `detailed` draw their guests as plain tiles, so thousands cost little. */
export function nodesOf(
  layout: Layout,
  decorations: Decorations,
  detailed: ReadonlySet<string>,
): DiagramNode[] {
  return layout.blocks.flatMap((block) => {
    if ('guest' in block) return guestNode(block, decorations);
    const { name, segment, index, width, height, members } = block;
    const { selected } = decorations;
    const isDistant = !detailed.has(name);
    const tiles = isDistant
      ? members.map((member) => tileOf(member, block, decorations))
      : undefined;
    const traffic = decorations.traffic?.get(name);
    const node: DiagramNode = {
      ...frameOf(block, decorations),
      ariaLabel: `segment ${name}, ${segment.cidr}, ${segment.mode}`,
      data: {
        shape: { segment, index, width, height, isEmpty: members.length === 0, traffic, tiles },
        problems: decorations.problems?.get(name),
      },
    };
    const drawn = members.filter(
      ({ name }) => !isDistant || (selected.size <= CROWD && selected.has(name)),
    );
    return [node, ...drawn.map((member) => guestNode(member, decorations, block))];
  });
}

/** Returns a function that hands back each unchanged node as the same object, to spare a redraw. */
export function nodeRecycler(): (nodes: DiagramNode[]) => DiagramNode[] {
  let known = new Map<string, DiagramNode>();
  return (nodes) => {
    const previous = known;
    known = new Map();
    return nodes.map((fresh) => {
      const signature = JSON.stringify(fresh);
      const node = previous.get(signature) ?? fresh;
      known.set(signature, node);
      return node;
    });
  };
}
