import { type NodeProps, useReactFlow } from '@xyflow/react';
import { Plus } from 'lucide-react';
import {
  createContext,
  type PointerEvent,
  type ReactNode,
  useContext,
  useLayoutEffect,
  useState,
} from 'react';
import type { Point } from '../../topology/geometry.ts';
import type { DiagramNode } from '../../topology/nodes.ts';
import { ShapeNode } from '../../topology/ShapeNode.tsx';
import { latestShell } from '../path/latest-shell.ts';
import { rename } from '../state/canvas-actions.ts';
import { holdField } from '../state/open-field.ts';
import { useDesign } from '../state/store.ts';
import { useConnecting } from './connecting.ts';

/** Called with the point at which a line drawn from a node was let go. */
export const LineDrop = createContext<(from: string, point: Point) => void>(() => undefined);

function focusAndSelect(input: HTMLInputElement | null): void {
  input?.focus();
  input?.select();
}

function NameEditor({ name }: { name: string }): ReactNode {
  const [text, setText] = useState(name);
  function finish(keeps: boolean): boolean {
    if (useDesign.getState().renaming !== name) return true;
    useDesign.setState({ renaming: undefined });
    // After a click elsewhere, the focus belongs to what was clicked.
    if (document.activeElement?.matches('.name-editor'))
      document.querySelector<HTMLElement>('.canvas')?.focus();
    return !keeps || rename(name, text.trim());
  }
  useLayoutEffect(() => (text === name ? undefined : holdField(() => finish(true))));
  return (
    <input
      ref={focusAndSelect}
      className="input mono name-editor nodrag nopan"
      aria-label={`New name for ${name}`}
      value={text}
      onChange={(event) => setText(event.target.value)}
      spellCheck={false}
      onBlur={() => finish(true)}
      onKeyDown={(event) => {
        event.stopPropagation();
        if (event.key === 'Enter' || event.key === 'Escape') finish(event.key === 'Enter');
      }}
    />
  );
}

function LineHandle({ from }: { from: string }): ReactNode {
  const flow = useReactFlow();
  const drop = useContext(LineDrop);
  // While the path is drawn, the guest that it has reached shows where to go on from.
  const isNext = useDesign((state) => state.panel === 'path' && from === latestShell(state));
  const pointerOf = (event: PointerEvent): Point =>
    flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
  return (
    <span
      className="line-handle nodrag nopan"
      data-next={isNext || undefined}
      title={
        isNext
          ? 'Drag to a host to add a step'
          : 'Drag to a segment to connect, or to a guest beyond a router to add a rule'
      }
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId))
          useConnecting.setState({ line: { from, pointer: pointerOf(event) } });
      }}
      onPointerUp={(event) => useConnecting.getState().line && drop(from, pointerOf(event))}
      onLostPointerCapture={() => useConnecting.setState({ line: undefined })}
    >
      <Plus size={11} strokeWidth={3} aria-hidden />
    </span>
  );
}

export function EditableNode(props: NodeProps<DiagramNode>): ReactNode {
  const isRenaming = useDesign((state) => state.renaming === props.id);
  return (
    <>
      <ShapeNode {...props} />
      <LineHandle from={props.id} />
      {isRenaming && <NameEditor name={props.id} />}
    </>
  );
}
