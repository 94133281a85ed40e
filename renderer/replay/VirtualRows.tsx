import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useSize } from './use-size.ts';

const ROW_HEIGHT = 22;
/** Browsers cap an element's height, at about 1.5 million of these rows. Beyond this the scroll bar is scaled. */
const TALLEST = 8_000_000;

interface VirtualRowsProps {
  label: string;
  total: number;
  /** Scrolled into view whenever it changes. */
  reveal?: number;
  children(first: number, count: number): ReactNode;
}

/** Scrolls by whole rows through any number of them, and draws only those in view. */
export function VirtualRows({ label, total, reveal, children }: VirtualRowsProps): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const { height } = useSize(scroller);
  const [top, setTop] = useState(0);
  const rowsInView = Math.max(1, Math.floor(height / ROW_HEIGHT));
  const lastFirst = Math.max(0, total - rowsInView);
  const pixelsPerRow = Math.min(ROW_HEIGHT, TALLEST / Math.max(1, lastFirst));
  const first = Math.min(top, lastFirst);
  const shown = useRef(first);
  shown.current = first;
  useEffect(() => {
    if (reveal === undefined || !scroller.current) return;
    const wanted = Math.min(
      lastFirst,
      Math.max(0, Math.min(reveal, Math.max(shown.current, reveal - rowsInView + 1))),
    );
    setTop(wanted);
    scroller.current.scrollTop = wanted * pixelsPerRow;
  }, [reveal, rowsInView, lastFirst, pixelsPerRow]);
  const onScroll = (): void => {
    const scrolled = scroller.current?.scrollTop ?? 0;
    // On a scaled bar, several rows share a pixel: the one that was revealed must stay.
    if (Math.abs(scrolled - shown.current * pixelsPerRow) >= 1)
      setTop(Math.round(scrolled / pixelsPerRow));
  };
  return (
    <section className="virtual-rows" aria-label={label} ref={scroller} onScroll={onScroll}>
      <div style={{ height: height + lastFirst * pixelsPerRow }}>
        <div className="virtual-rows-window" style={{ height }}>
          {height > 0 && children(first, Math.min(500, rowsInView + 1))}
        </div>
      </div>
    </section>
  );
}
