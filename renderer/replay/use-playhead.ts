import { useEffect, useState } from 'react';
import { useViewIsActive } from '../frame/commands.ts';

export interface Playhead {
  wall: number;
  playing: boolean;
  speed: number;
  seek(wall: number): void;
  toggle(): void;
  setSpeed(speed: number): void;
}

/** Starts at the end, so that a record opens on everything that happened. */
export function usePlayhead(start: number, end: number, wanted: { wall?: number }): Playhead {
  const [position, seek] = useState(wanted.wall ?? end);
  const [wantsToPlay, setWantsToPlay] = useState(false);
  const [speed, setSpeed] = useState(1);
  const wall = Math.min(end, Math.max(start, position));
  const playing = useViewIsActive() && wantsToPlay && wall < end;
  useEffect(() => {
    if (!playing) return;
    let last = performance.now();
    let frame = requestAnimationFrame(function advance(): void {
      const seconds = (performance.now() - last) / 1000;
      last = performance.now();
      seek((before) => Math.max(start, before) + seconds * speed);
      frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing, speed, start]);
  if (wantsToPlay && wall >= end) setWantsToPlay(false);
  const toggle = (): void => {
    if (wall >= end) seek(start);
    setWantsToPlay(!playing);
  };
  return { wall, playing, speed, seek, toggle, setSpeed };
}
