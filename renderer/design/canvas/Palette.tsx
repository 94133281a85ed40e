import { Panel } from '@xyflow/react';
import { Crosshair, type LucideIcon, Network, Router, Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { Tooltip } from '../../ui/index.ts';
import type { PartKind } from '../state/canvas-actions.ts';

export const PART_TYPE = 'application/x-range-studio-part';

export const PARTS: { kind: PartKind; label: string; icon: LucideIcon; hint: string }[] = [
  { kind: 'segment', label: 'Segment', icon: Network, hint: 'Drag onto the canvas, or click' },
  {
    kind: 'host',
    label: 'Host',
    icon: Server,
    hint: 'Drag into a segment, or click to add to the selected one',
  },
  {
    kind: 'router',
    label: 'Router',
    icon: Router,
    hint: 'Drag onto the canvas, or click to join the selected segments',
  },
  {
    kind: 'attacker',
    label: 'Attacker',
    icon: Crosshair,
    hint: 'Drag to the segment or host where the attacker starts',
  },
];

export function Palette({ onAdd }: { onAdd(kind: PartKind): void }): ReactNode {
  return (
    <Panel position="top-left" className="diagram-tools parts" role="group" aria-label="Parts">
      {PARTS.map(({ kind, label, icon: Icon, hint }) => (
        <Tooltip key={kind} label={hint}>
          <button
            type="button"
            className="button"
            data-variant="ghost"
            draggable
            onDragStart={(event) => event.dataTransfer.setData(PART_TYPE, kind)}
            onClick={() => onAdd(kind)}
          >
            <Icon size={14} aria-hidden />
            {label}
          </button>
        </Tooltip>
      ))}
    </Panel>
  );
}
