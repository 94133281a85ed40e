import { getViewportForBounds, useReactFlow, useViewportStore, type Viewport } from '@xyflow/react';
import { useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { Box, Size } from './geometry.ts';
import type { Layout } from './layout.ts';

export const MIN_ZOOM = 0.02;
const MOST_FITTED_ZOOM = 1.1;

function isInView(bounds: Box, { x, y, zoom }: Viewport, { width, height }: Size): boolean {
  const left = bounds.x * zoom + x;
  const top = bounds.y * zoom + y;
  return (
    left >= 0 &&
    top >= 0 &&
    left + bounds.width * zoom <= width &&
    top + bounds.height * zoom <= height
  );
}

function arrangementOf({ blocks }: Layout): string {
  return blocks.map(({ x, y, width }) => [x, y, width]).join();
}

export interface FitOptions {
  layout: Layout;
  /** Pixels left clear above and below, for tools that lie over the picture. */
  headroom?: number;
  /** Nodes are where the user put them, so the view moves only if they leave it. */
  isPinned?: boolean;
}

export interface FittedView {
  /** False until the pane has a size. */
  isReady: boolean;
  fitAll(): void;
}

/** Keeps the whole picture in view as it and the pane change, until the user looks elsewhere. */
export function useFittedView(
  bounds: Box,
  { layout, headroom = 12, isPinned }: FitOptions,
): FittedView {
  const flow = useReactFlow();
  const width = useViewportStore((view) => view.width);
  const height = useViewportStore((view) => view.height);
  const arrangement = useMemo(() => arrangementOf(layout), [layout]);
  const [isReady, setReady] = useState(false);
  const fitted = useRef<Viewport & Size & { of: string }>(undefined);

  function fitAll(): void {
    const padding = { x: '20px', y: `${headroom}px` } as const;
    const viewport = getViewportForBounds(
      bounds,
      width,
      height,
      MIN_ZOOM,
      MOST_FITTED_ZOOM,
      padding,
    );
    fitted.current = { ...viewport, width, height, of: arrangement };
    void flow.setViewport(viewport);
  }

  useLayoutEffect(() => {
    if (!flow.viewportInitialized || width === 0 || height === 0) return;
    const last = fitted.current;
    const now = flow.getViewport();
    if (last && (last.x !== now.x || last.y !== now.y || last.zoom !== now.zoom)) return;
    const isResized = last?.width !== width || last.height !== height;
    const isRearranged = !isPinned && last?.of !== arrangement;
    if (isResized || isRearranged || !isInView(bounds, now, { width, height })) fitAll();
    setReady(true);
  });

  return { isReady, fitAll };
}
