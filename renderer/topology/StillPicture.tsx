import type { ReactNode } from 'react';
import { type Arrow, pictureBounds } from './arrows.ts';
import { GuestShape } from './GuestShape.tsx';
import type { Box } from './geometry.ts';
import { ArrowShapes, LinkShape } from './LineShapes.tsx';
import type { Layout } from './layout.ts';
import { linksOf } from './links.ts';
import type { Mark } from './picture.ts';
import { SegmentShape } from './SegmentShape.tsx';
import './shapes.css';

export interface Scene {
  layout: Layout;
  arrows: readonly Arrow[];
  marks?: ReadonlyMap<string, Mark>;
}

const MARGIN = 24;

export function frameOf({ layout, arrows }: Scene): Box {
  const { x, y, width, height } = pictureBounds(layout, arrows);
  return {
    x: x - MARGIN,
    y: y - MARGIN,
    width: Math.ceil(width) + 2 * MARGIN,
    height: Math.ceil(height) + 2 * MARGIN,
  };
}

/** The whole range as one SVG element. `children` go behind it. */
export function StillPicture(props: Scene & { children?: ReactNode }): ReactNode {
  const { layout, arrows, marks, children } = props;
  const { x, y, width, height } = frameOf(props);
  return (
    <svg className="shapes" width={width} height={height} viewBox={`${x} ${y} ${width} ${height}`}>
      <title>Range topology</title>
      {children}
      {linksOf(layout).map((link) => (
        <LinkShape key={`${link.guest} ${link.network}`} link={link} />
      ))}
      {[...layout.segments.values(), ...layout.guests.values()].map((node) => (
        <g key={node.name} transform={`translate(${node.x} ${node.y})`}>
          {'guest' in node ? (
            <GuestShape
              guest={node.guest}
              isMember={Boolean(node.home)}
              mark={marks?.get(node.name)}
            />
          ) : (
            <SegmentShape {...node} isEmpty={node.members.length === 0} />
          )}
        </g>
      ))}
      <ArrowShapes arrows={arrows} />
    </svg>
  );
}
