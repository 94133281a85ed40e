import { Bookmark } from 'lucide-react';
import { type PointerEvent, type ReactNode, useEffect, useMemo, useRef } from 'react';
import type { TimeRange } from '../../../core/analysis/series.ts';
import { useAnswer } from '../ask.ts';
import {
  goToMoment,
  pan,
  seek,
  selectRange,
  useReplay,
  useReplayStore,
  viewOf,
  zoom,
} from '../replay-state.ts';
import { offsetText, ticks } from '../time-text.ts';
import { useSize } from '../use-size.ts';
import { GoalMarks } from './GoalMarks.tsx';
import { LaneRow, placed, placedAt } from './LaneRow.tsx';
import { Transport } from './Transport.tsx';
import './timeline.css';

const PIXELS = { bin: 3, tick: 90, drag: 4, snap: 6, flag: 9, character: 6 };
const ZOOM_PER_PIXEL = 0.004;

function Playhead({ view }: { view: TimeRange }): ReactNode {
  const wall = useReplay((state) => state.wall);
  const { start, end } = useReplay(({ recording }) => recording);
  return (
    <span
      className="timeline-playhead"
      role="slider"
      tabIndex={0}
      aria-label="Playhead"
      aria-valuemin={0}
      aria-valuemax={end - start}
      aria-valuenow={wall - start}
      aria-valuetext={offsetText(wall - start)}
      style={placedAt(wall, view)}
    />
  );
}

export function Timeline(): ReactNode {
  const store = useReplayStore();
  const recording = useReplay((state) => state.recording);
  const zoomed = useReplay((state) => state.zoomed);
  const within = useReplay((state) => state.within);
  const findings = useReplay((state) => state.findings);
  const view = useMemo(() => viewOf({ zoomed, recording }), [zoomed, recording]);
  const body = useRef<HTMLDivElement>(null);
  const ruler = useRef<HTMLDivElement>(null);
  const { width } = useSize(ruler);
  const bins = Math.min(4000, Math.ceil(width / PIXELS.bin));
  const { answer: drawings, query: drawn } = useAnswer(
    'timeline',
    bins > 0 ? { ...view, bins } : undefined,
  );
  const pressed = useRef<{ x: number; scrubs: boolean; lane: string; dragged: boolean }>(undefined);

  const wallAt = useRef((_x: number): number => 0);
  wallAt.current = (x) => {
    const share = (x - (ruler.current?.getBoundingClientRect().left ?? 0)) / width;
    return view.from + Math.max(0, Math.min(1, share)) * (view.to - view.from);
  };

  // React's wheel listeners are passive, and could not keep the page from zooming too.
  useEffect(() => {
    const element = body.current;
    const onWheel = (event: WheelEvent): void => {
      const sideways = event.shiftKey ? event.deltaY || event.deltaX : event.deltaX;
      if (Math.abs(sideways) >= Math.abs(event.deltaY)) pan(store, sideways / width);
      else if (event.ctrlKey || event.metaKey || ruler.current?.contains(event.target as Node)) {
        zoom(store, Math.exp(event.deltaY * ZOOM_PER_PIXEL), wallAt.current(event.clientX));
      } else return;
      event.preventDefault();
    };
    element?.addEventListener('wheel', onWheel, { passive: false });
    return () => element?.removeEventListener('wheel', onWheel);
  }, [store, width]);

  function press(event: PointerEvent): void {
    const target = event.target as HTMLElement;
    if (event.button !== 0 || !target.closest('.lane-track, .timeline-ruler')) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const lane = target.closest<HTMLElement>('.lane')?.dataset.lane;
    pressed.current = {
      x: event.clientX,
      scrubs: lane === undefined,
      lane: lane ?? '',
      dragged: false,
    };
  }

  function drag({ clientX }: PointerEvent): void {
    const start = pressed.current;
    if (!start || (!start.dragged && Math.abs(clientX - start.x) < PIXELS.drag)) return;
    start.dragged = true;
    if (start.scrubs) seek(store, wallAt.current(clientX));
    else
      selectRange(store, {
        from: wallAt.current(Math.min(start.x, clientX)),
        to: wallAt.current(Math.max(start.x, clientX)),
      });
  }

  function release(): void {
    const start = pressed.current;
    pressed.current = undefined;
    if (!start || start.dragged) return;
    const { lane, x } = start;
    const moments = drawings?.find((drawing) => drawing.lane === lane)?.moments ?? [];
    const near = moments.findLast(
      ({ wall }) =>
        wall >= wallAt.current(x - PIXELS.snap) && wall <= wallAt.current(x + PIXELS.snap),
    );
    goToMoment(store, near ?? { lane, wall: wallAt.current(x) });
  }

  const marks = ticks(view.from - recording.start, view.to - recording.start, width / PIXELS.tick);
  const flags = recording.challenges.flatMap(({ goals }) =>
    goals.flatMap(({ wall }) => wall ?? []),
  );
  const isUnderFlag = (offset: number, text: string): boolean =>
    flags.some((wall) => {
      const x = ((wall - recording.start - offset) / (view.to - view.from)) * width;
      return x > -PIXELS.flag && x < (text.length + 1) * PIXELS.character + PIXELS.flag;
    });
  return (
    <section className="pane timeline" aria-label="Timeline">
      <Transport />
      <div
        className="timeline-body"
        ref={body}
        onPointerDown={press}
        onPointerMove={drag}
        onPointerUp={release}
        onLostPointerCapture={() => {
          pressed.current = undefined;
        }}
      >
        <div className="timeline-lanes">
          <div className="timeline-head">
            <div className="timeline-ruler" ref={ruler} data-testid="ruler">
              {marks.map(({ offset, text }) => (
                <span key={text} style={placedAt(recording.start + offset, view)}>
                  {isUnderFlag(offset, text) ? '\u00a0' : text}
                </span>
              ))}
              {findings.map(({ id, wall, title }) => (
                <i key={id} title={title} style={placedAt(wall, view)}>
                  <Bookmark size={12} aria-hidden />
                </i>
              ))}
              <GoalMarks view={view} />
            </div>
          </div>
          {recording.lanes.map((lane) => (
            <LaneRow
              key={lane.id}
              lane={lane}
              isLoose={!recording.badges}
              view={view}
              drawn={drawn}
              drawing={drawings?.find((drawing) => drawing.lane === lane.id)}
            />
          ))}
          <div className="timeline-overlay">
            {within && <span className="timeline-range" style={placed(within, view)} />}
            <Playhead view={view} />
          </div>
        </div>
      </div>
    </section>
  );
}
