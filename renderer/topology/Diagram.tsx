import {
  Background,
  type NodeTypes,
  type OnNodesChange,
  Panel,
  ReactFlow,
  type ReactFlowProps,
  useReactFlow,
  useViewportStore,
  ViewportPortal,
} from '@xyflow/react';
import '@xyflow/react/base.css';
import { Maximize, Minus, Plus } from 'lucide-react';
import {
  type MouseEvent,
  type ReactNode,
  type Ref,
  useImperativeHandle,
  useMemo,
  useState,
} from 'react';
import { useShallow } from 'zustand/react/shallow';
import { IconButton } from '../ui/index.ts';
import { type Arrow, pictureBounds } from './arrows.ts';
import { overlaps, type Point } from './geometry.ts';
import { ArrowShapes, LinkShape } from './LineShapes.tsx';
import { nodeAt } from './layout.ts';
import { type Link, linksOf } from './links.ts';
import { CROWD, type Decorations, type DiagramNode, nodeRecycler, nodesOf } from './nodes.ts';
import { ShapeNode } from './ShapeNode.tsx';
import { type FitOptions, type FittedView, MIN_ZOOM, useFittedView } from './use-fitted-view.ts';
import './shapes.css';
import './diagram.css';

/** Below this zoom a card cannot be read, so a crowd of them is drawn as tiles. */
const READABLE_ZOOM = 0.36;

const READ_ONLY_NODES: NodeTypes = { shape: ShapeNode };
const NO_ATTRIBUTION = { hideAttribution: true };

interface DiagramProps extends Decorations, FitOptions {
  label: string;
  arrows: readonly Arrow[];
  onSelect(names: string[]): void;
  /** Nodes can be dragged when this is given. It gets the new corner of each, and the pointer. */
  onMove?(corners: Map<string, Point>, pointer: Point | undefined): void;
  onLinkClick?(link: Link): void;
  onArrowClick?(arrow: Arrow): void;
  flowProps?: ReactFlowProps<DiagramNode>;
  viewRef?: Ref<FittedView>;
  children?: ReactNode;
}

/** The pannable picture of a range. Needs a ReactFlowProvider above it. */
export function Diagram(props: DiagramProps): ReactNode {
  const { layout, arrows, selected, marks, problems, traffic, onSelect, onMove } = props;
  const flow = useReactFlow<DiagramNode>();
  const bounds = useMemo(() => pictureBounds(layout, arrows), [layout, arrows]);
  const view = useFittedView(bounds, props);
  useImperativeHandle(props.viewRef, () => view);
  const isFar = useViewportStore(({ transform }) => transform[2] < READABLE_ZOOM);
  const detailed = useViewportStore(
    useShallow(({ transform: [x, y, zoom], width, height }) => {
      if (layout.guests.size <= CROWD) return new Set(layout.segments.keys());
      const seen = { x: -x / zoom, y: -y / zoom, width: width / zoom, height: height / zoom };
      const segments = view.isReady && zoom >= READABLE_ZOOM ? [...layout.segments.values()] : [];
      return new Set(segments.filter((box) => overlaps(box, seen)).map(({ name }) => name));
    }),
  );
  const [dragged, setDragged] = useState<ReadonlyMap<string, Point>>();
  const [recycle] = useState(nodeRecycler);
  const resting = useMemo(
    () => recycle(nodesOf(layout, { selected, marks, problems, traffic }, detailed)),
    [recycle, layout, selected, marks, problems, traffic, detailed],
  );
  const nodes = useMemo(() => {
    return resting.map((node) => {
      const position = dragged?.get(node.id);
      return position ? { ...node, position, dragging: true, zIndex: 5 } : node;
    });
  }, [resting, dragged]);
  const links = useMemo(() => linksOf(layout, dragged), [layout, dragged]);

  function pointerOf({ clientX, clientY }: { clientX: number; clientY: number }): Point {
    return flow.screenToFlowPosition({ x: clientX, y: clientY });
  }

  function absolute(name: string, position: Point): [string, Point] {
    const home = layout.segments.get(layout.guests.get(name)?.home ?? '');
    return [name, { x: position.x + (home?.x ?? 0), y: position.y + (home?.y ?? 0) }];
  }

  const handleChanges: OnNodesChange<DiagramNode> = (changes) => {
    const toggles = changes.getByType('select');
    if (toggles.length > 0) {
      // React Flow cannot deselect a tile, which it does not know of.
      const names = new Set([...selected].filter((name) => flow.getNode(name)));
      for (const toggle of toggles) names[toggle.selected ? 'add' : 'delete'](toggle.id);
      onSelect([...names]);
    }
    const moves = changes.getByType('position');
    const corners = moves.flatMap(({ id, position }): [string, Point][] =>
      position ? [[id, position]] : [],
    );
    if (moves.some((move) => move.dragging)) setDragged(new Map(corners));
    // A move with no drag under way came from the arrow keys.
    else if (corners.length > 0 && !dragged)
      onMove?.(new Map(corners.map((c) => absolute(...c))), undefined);
  };

  function finishDrag(event: object, moved: DiagramNode[]): void {
    setDragged(undefined);
    const pointer = 'clientX' in event ? pointerOf(event as MouseEvent) : undefined;
    onMove?.(new Map(moved.map(({ id, position }) => absolute(id, position))), pointer);
  }

  function selectTile(event: MouseEvent): void {
    const name = detailed.size === 0 && nodeAt(layout, pointerOf(event))?.name;
    if (name && !event.shiftKey) onSelect([name]);
  }

  return (
    <ReactFlow<DiagramNode>
      className="diagram"
      aria-label={props.label}
      data-ready={view.isReady}
      data-far={isFar}
      nodes={nodes}
      nodeTypes={READ_ONLY_NODES}
      onNodesChange={handleChanges}
      onNodeDragStop={(event, _, moved) => finishDrag(event, moved)}
      onNodeClick={selectTile}
      onPaneClick={() => onSelect([])}
      nodesDraggable={Boolean(onMove)}
      nodesConnectable={false}
      nodeDragThreshold={3}
      elevateNodesOnSelect={false}
      onlyRenderVisibleElements={layout.guests.size > CROWD}
      deleteKeyCode={null}
      panActivationKeyCode={null}
      selectionKeyCode={null}
      multiSelectionKeyCode={null}
      zoomOnDoubleClick={false}
      minZoom={MIN_ZOOM}
      proOptions={NO_ATTRIBUTION}
      {...props.flowProps}
    >
      {!isFar && <Background gap={20} size={1.2} color="var(--border-strong)" />}
      <ViewportPortal>
        <svg className="shapes diagram-links" aria-hidden="true">
          {links.map((link) => (
            <g
              key={`${link.guest} ${link.network}`}
              className="nopan"
              onPointerUp={() => props.onLinkClick?.(link)}
            >
              <path className="diagram-link-target" d={link.path} />
              <LinkShape link={link} isBusy={Boolean(traffic?.get(link.network))} />
            </g>
          ))}
        </svg>
        <svg className="shapes diagram-arrows nopan" aria-hidden="true">
          {!dragged && <ArrowShapes arrows={arrows} onPick={props.onArrowClick} />}
        </svg>
      </ViewportPortal>
      <Panel position="bottom-left" className="diagram-tools">
        <IconButton icon={Minus} label="Zoom out" side="top" onClick={() => void flow.zoomOut()} />
        <IconButton icon={Plus} label="Zoom in" side="top" onClick={() => void flow.zoomIn()} />
        <IconButton icon={Maximize} label="Fit to view" side="top" onClick={view.fitAll} />
      </Panel>
      {props.children}
    </ReactFlow>
  );
}
