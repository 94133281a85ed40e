import { MiniMap, type NodeTypes, Panel, ReactFlowProvider, useReactFlow } from '@xyflow/react';
import {
  type DragEvent,
  type KeyboardEvent,
  type ReactNode,
  useCallback,
  useEffect,
  useRef,
} from 'react';
import { Diagram } from '../../topology/Diagram.tsx';
import { centreOf, contains, type Point } from '../../topology/geometry.ts';
import { type Layout, nodeAt, placedNode } from '../../topology/layout.ts';
import type { DiagramNode } from '../../topology/nodes.ts';
import { seriesOf } from '../../topology/SegmentShape.tsx';
import type { FittedView } from '../../topology/use-fitted-view.ts';
import { Badge } from '../../ui/index.ts';
import {
  addPart,
  copySelection,
  cutSelection,
  deleteSelection,
  duplicateSelection,
  moveNodes,
  type PartKind,
  paste,
} from '../state/canvas-actions.ts';
import { prepareToEdit, redoEdit } from '../state/editing.ts';
import { select, useDesign } from '../state/store.ts';
import { CanvasTools, startRenaming } from './CanvasTools.tsx';
import { finishLine, useConnecting } from './connecting.ts';
import { EditableNode, LineDrop } from './EditableNode.tsx';
import { PART_TYPE, Palette } from './Palette.tsx';
import { RuleDialog } from './RuleDialog.tsx';
import { Sketchings } from './Sketchings.tsx';
import { useScene } from './use-scene.ts';

const NODE_TYPES: NodeTypes = { shape: EditableNode };
const MULTI_SELECT_KEYS = ['Shift', 'Meta', 'Control'];
const LEGIBLE_ZOOM = 0.45;
const TOOLS_HEIGHT = 48;

function minimapColour({ data: { shape } }: DiagramNode): string {
  if ('segment' in shape)
    return `color-mix(in srgb, var(--series-${seriesOf(shape.index)}) 25%, transparent)`;
  return shape.guest.isFoothold ? 'var(--danger)' : 'var(--text-faint)';
}

function handleKey(event: KeyboardEvent, layout: Layout): void {
  // Dialogs and menus are elsewhere in the page, but their keys still bubble here through React.
  if (!event.currentTarget.contains(event.target as Node)) return;
  const actions: Record<string, () => void> = {
    Delete: deleteSelection,
    Backspace: deleteSelection,
    F2: startRenaming,
    Escape: () => select([]),
    'Mod+y': redoEdit,
    'Mod+d': duplicateSelection,
    'Mod+a': () =>
      select([...layout.segments.keys(), ...layout.guests.keys()], { madeIn: 'canvas' }),
  };
  const action = actions[(event.ctrlKey || event.metaKey ? 'Mod+' : '') + event.key];
  if (!action) return;
  event.preventDefault();
  // The focused node may be about to go.
  (event.currentTarget as HTMLElement).focus();
  action();
}

/** Clipboard events go to the text selection, not to the focus, so they are caught at the top. */
function useClipboard(canvas: { current: HTMLElement | null }): void {
  useEffect(() => {
    function handle(event: ClipboardEvent): void {
      const focused = document.activeElement;
      if (!canvas.current?.contains(focused) || focused instanceof HTMLInputElement) return;
      event.preventDefault();
      if (event.type === 'paste') {
        paste(event.clipboardData?.getData('text/plain') ?? '');
        return;
      }
      // The focused node is about to go, and the paste that follows needs the focus here.
      if (event.type === 'cut') canvas.current.focus();
      const text = event.type === 'cut' ? cutSelection() : copySelection();
      if (text) event.clipboardData?.setData('text/plain', text);
    }
    const listening = new AbortController();
    for (const type of ['copy', 'cut', 'paste'] as const)
      document.addEventListener(type, handle, listening);
    return () => listening.abort();
  }, [canvas]);
}

function EditingCanvas(): ReactNode {
  const flow = useReactFlow();
  const scene = useScene();
  const { layout, caption } = scene;
  const isStale = useDesign((state) => state.analysis.isStale);
  const selection = useDesign((state) => state.selection);
  const request = useConnecting((state) => state.request);
  const element = useRef<HTMLDivElement>(null);
  const isPinned = useDesign(
    ({ analysis }) => Object.keys(analysis.studio?.positions ?? {}).length > 0,
  );
  const view = useRef<FittedView>(null);
  const latest = useRef(layout);
  latest.current = layout;
  useClipboard(element);

  useEffect(() => {
    const node =
      selection.madeIn !== 'canvas' && placedNode(latest.current, selection.names[0] ?? '');
    const pane = element.current?.getBoundingClientRect();
    if (!node || !pane || !view.current?.isReady) return;
    const { x, y } = centreOf(node);
    const isLegible = flow.getZoom() >= LEGIBLE_ZOOM || 'members' in node;
    if (isLegible && contains(pane, flow.flowToScreenPosition({ x, y }), -20)) return;
    void flow.setCenter(x, y, { zoom: isLegible ? flow.getZoom() : 0.8 });
  }, [selection, flow]);

  const dropLine = useCallback((from: string, point: Point): void => {
    const target = nodeAt(latest.current, point);
    if (target) finishLine(from, target.name);
  }, []);

  function dropPart(event: DragEvent): void {
    const kind = event.dataTransfer.getData(PART_TYPE) as PartKind | '';
    if (!kind) return;
    event.preventDefault();
    element.current?.focus();
    addPart(layout, kind, flow.screenToFlowPosition({ x: event.clientX, y: event.clientY }));
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only gathers events from the diagram inside.
    <div
      ref={element}
      className="pane canvas"
      tabIndex={-1}
      onPointerEnter={prepareToEdit}
      onKeyDown={(event) => handleKey(event, layout)}
      onDragOver={(event) => event.dataTransfer.types.includes(PART_TYPE) && event.preventDefault()}
      onDrop={dropPart}
    >
      <LineDrop value={dropLine}>
        <Diagram
          {...scene}
          label="Canvas"
          viewRef={view}
          headroom={TOOLS_HEIGHT}
          isPinned={isPinned}
          onSelect={(names) => select(names, { madeIn: 'canvas' })}
          onMove={(corners, pointer) => moveNodes(layout, corners, pointer)}
          onLinkClick={({ guest, network }) => select([guest], { link: network, madeIn: 'canvas' })}
          onArrowClick={({ rule }) =>
            rule && select([rule.router], { rule: rule.index, madeIn: 'canvas' })
          }
          flowProps={{
            nodeTypes: NODE_TYPES,
            selectionKeyCode: 'Shift',
            multiSelectionKeyCode: MULTI_SELECT_KEYS,
            onNodeDoubleClick: (_, { id }) => useDesign.setState({ renaming: id }),
          }}
        >
          <Sketchings layout={layout} />
          <Palette onAdd={(kind) => addPart(layout, kind)} />
          <CanvasTools
            scene={scene}
            onFit={() => view.current?.fitAll()}
            onFound={() => element.current?.focus()}
          />
          <Panel position="bottom-center" className="canvas-caption" role="status">
            {isStale ? (
              <Badge tone="warn">
                {layout.blocks.length > 0
                  ? 'Showing the last good picture'
                  : 'Nothing to draw until the text can be read'}
              </Badge>
            ) : (
              caption && <Badge tone="info">{caption}</Badge>
            )}
          </Panel>
          <MiniMap<DiagramNode>
            pannable
            zoomable
            width={112}
            height={76}
            nodeColor={minimapColour}
            ariaLabel="Minimap"
          />
        </Diagram>
      </LineDrop>
      {request && <RuleDialog layout={layout} {...request} />}
    </div>
  );
}

export function Canvas(): ReactNode {
  const definition = useDesign((state) => state.range.definition);
  return (
    <ReactFlowProvider key={definition}>
      <EditingCanvas />
    </ReactFlowProvider>
  );
}
