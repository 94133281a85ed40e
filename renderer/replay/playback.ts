import { useEffect } from 'react';
import { useViewIsActive } from '../window/commands.ts';
import { ask } from './ask.ts';
import { type ReplayStore, seek, useReplay, useReplayStore } from './replay-state.ts';

const IDLE_SECONDS = 1.5;

export function togglePlaying(store: ReplayStore): void {
  const { playing, wall, recording } = store.getState();
  if (!playing && wall >= recording.end) seek(store, recording.start);
  store.setState({ playing: !playing, packet: undefined });
}

export async function step(store: ReplayStore, direction: 1 | -1): Promise<void> {
  store.setState({ playing: false, packet: undefined });
  const wall = await ask(store, 'step', { wall: store.getState().wall, direction });
  if (wall !== null) seek(store, wall);
}

/** Skipping moves the playhead and never the times, so terminals and packets stay lined up. */
export function usePlayback(): void {
  const store = useReplayStore();
  const isActive = useViewIsActive();
  const playing = useReplay((state) => state.playing) && isActive;
  useEffect(() => {
    if (!playing) return;
    let last = performance.now();
    let quiet = { from: 0, to: -1 };
    let isAsking = false;
    async function findQuiet(wall: number): Promise<void> {
      isAsking = true;
      // A recording that has closed says so in its panes.
      const next = await ask(store, 'step', { wall, direction: 1 }).catch(() => wall);
      quiet = { from: wall, to: next ?? store.getState().recording.end };
      isAsking = false;
    }
    let frame = requestAnimationFrame(function advance(now): void {
      const { wall, speed, skipsIdle, recording } = store.getState();
      const isQuiet = wall >= quiet.from && wall < quiet.to;
      if (skipsIdle && !isQuiet && !isAsking) void findQuiet(wall);
      const skips =
        skipsIdle && isQuiet && wall - quiet.from > (recording.idleLimit ?? IDLE_SECONDS);
      seek(store, skips ? quiet.to : wall + (Math.max(0, now - last) / 1000) * speed);
      last = now;
      if (store.getState().wall >= recording.end) store.setState({ playing: false });
      else frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing, store]);
}
