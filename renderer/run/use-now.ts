import { useEffect, useState } from 'react';
import { useViewIsActive } from '../window/commands.ts';

/** The time in Unix seconds. It redraws the caller every so often, while ticking and in view. */
export function useNow(ticking: boolean, everyMs = 1000): number {
  const [, setTick] = useState(0);
  const active = useViewIsActive() && ticking;
  useEffect(() => {
    if (!active) return;
    const timer = setInterval(() => setTick((tick) => tick + 1), everyMs);
    return () => clearInterval(timer);
  }, [active, everyMs]);
  return Date.now() / 1000;
}
