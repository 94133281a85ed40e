import { create } from 'zustand';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { api, useConnection } from '../api/client.ts';
import { dismissFailures } from '../ui/toasts.tsx';
import { followKept, receiveKept } from './kept.ts';
import { openPath, useNavigation } from './navigation.ts';
import { usePreferences } from './preferences.ts';
import { adoptLeftovers } from './unsent.ts';
import { readViewState, writeViewState } from './view-state.ts';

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
    const { preferences, initialPath, kept, ...facts } = await api.shell.start();
    usePreferences.setState(preferences);
    receiveKept(kept);
    // After a reload, the window stays where it was.
    if (initialPath && initialPath !== readViewState('started-on')) await openPath(initialPath);
    writeViewState('started-on', initialPath);
    adoptLeftovers();
    useSession.setState({ ...facts, ready: true, failure: undefined });
    await firstPaint();
    useSession.setState({ drawn: true });
    followKept();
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

useNavigation.subscribe(({ view }, before) => {
  if (view !== before.view) dismissFailures();
});
