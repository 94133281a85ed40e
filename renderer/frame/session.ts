import { create } from 'zustand';
import type { Failure } from '../../core/errors.ts';
import { failureOf } from '../../core/remote-failure.ts';
import { api, useConnection } from '../api/client.ts';
import { openPath } from './navigation.ts';
import { usePreferences } from './preferences.ts';

interface Session {
  ready: boolean;
  version?: string;
  home?: string;
  examples: Awaited<ReturnType<typeof api.shell.examples>>;
  /** The first screen is up. Calls that it does not need wait for this. */
  drawn: boolean;
  failure?: Failure;
}

export const useSession = create<Session>(() => ({
  ready: false,
  drawn: false,
  examples: { ranges: [], record: undefined },
}));

/** A hidden page paints nothing. */
const LONGEST_WAIT_TO_DRAW_MS = 1000;

function firstPaint(): Promise<unknown> {
  return new Promise((resolve) => {
    setTimeout(resolve, LONGEST_WAIT_TO_DRAW_MS);
    new PerformanceObserver((paints) => {
      if (paints.getEntriesByName('first-contentful-paint').length > 0) resolve(undefined);
    }).observe({ type: 'paint', buffered: true });
  });
}

async function load(): Promise<void> {
  if (useSession.getState().ready || useConnection.getState().state !== 'connected') return;
  try {
    const { preferences, initialPath, ...facts } = await api.shell.start();
    usePreferences.setState(preferences);
    if (initialPath) await openPath(initialPath);
    useSession.setState({ ...facts, ready: true, failure: undefined });
    await firstPaint();
    useSession.setState({ drawn: true });
    api.shell.drawn().catch(() => undefined);
  } catch (error) {
    useSession.setState({ failure: failureOf(error) });
  }
}

/** Loads the preferences and opens the path that the studio was started on, once connected. */
export function beginSession(): void {
  void load();
  useConnection.subscribe(load);
}

/** A path with the home folder written as `~`. */
export function shortPath(path: string): string {
  const { home } = useSession.getState();
  return home && path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
