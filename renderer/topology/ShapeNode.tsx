import type { NodeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { ToneIcon } from '../ui/index.ts';
import { GuestShape } from './GuestShape.tsx';
import type { DiagramNode } from './nodes.ts';
import { SegmentShape } from './SegmentShape.tsx';

export function ShapeNode({ data, width, height }: NodeProps<DiagramNode>): ReactNode {
  const { shape, problems } = data;
  const tone = problems?.severity === 'error' ? 'danger' : 'warn';
  return (
    <>
      <svg className="shapes" width={width} height={height} aria-hidden="true">
        {'guest' in shape ? <GuestShape {...shape} /> : <SegmentShape {...shape} />}
      </svg>
      {problems && (
        <span className="node-problems" data-tone={tone} title={problems.messages.join('\n')}>
          <ToneIcon tone={tone} size={12} />
          {problems.messages.length}
        </span>
      )}
    </>
  );
}
