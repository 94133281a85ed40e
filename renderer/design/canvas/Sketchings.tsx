import { ViewportPortal } from '@xyflow/react';
import type { ReactNode } from 'react';
import { type Layout, nodeAt, placedNode } from '../../topology/layout.ts';
import { linksOf } from '../../topology/links.ts';
import { useDesign } from '../state/store.ts';
import { isStepLine, meaningOfLine, useConnecting } from './connecting.ts';

function DrawnLine({ layout }: { layout: Layout }): ReactNode {
  const line = useConnecting((state) => state.line);
  const source = line && placedNode(layout, line.from);
  if (!line || !source) return null;
  const { pointer } = line;
  const target = nodeAt(layout, pointer);
  const { outline } = useDesign.getState().analysis;
  const meaning =
    target &&
    (isStepLine(outline, line.from, target.name)
      ? 'step'
      : meaningOfLine(outline, line.from, target.name));
  const start = { x: source.x + source.width, y: source.y + 24 };
  return (
    <>
      <path
        d={`M${start.x} ${start.y}C${start.x + 70} ${start.y} ${pointer.x + 40} ${pointer.y} ${pointer.x} ${pointer.y}`}
        strokeDasharray="6 4"
      />
      {target && meaning && (
        <>
          <rect
            x={target.x - 3}
            y={target.y - 3}
            width={target.width + 6}
            height={target.height + 6}
            rx={14}
          />
          <text x={pointer.x + 14} y={pointer.y + 26}>
            {typeof meaning === 'string'
              ? `add a ${meaning}`
              : `connect ${meaning.guest} to ${meaning.network}`}
          </text>
        </>
      )}
    </>
  );
}

/** What is drawn over the picture while editing: the selected link, and a line under way. */
export function Sketchings({ layout }: { layout: Layout }): ReactNode {
  const { names, link } = useDesign((state) => state.selection);
  const selected =
    link && linksOf(layout).find(({ guest, network }) => guest === names[0] && network === link);
  return (
    <ViewportPortal>
      <svg className="sketchings" aria-hidden="true">
        {selected && <path d={selected.path} strokeWidth={4} />}
        <DrawnLine layout={layout} />
      </svg>
    </ViewportPortal>
  );
}
