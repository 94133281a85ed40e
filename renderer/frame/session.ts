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
  failure?: Failure;
}

export const useSession = create<Session>(() => ({ ready: false }));

async function load(): Promise<void> {
  if (useSession.getState().ready || useConnection.getState().state !== 'connected') return;
  try {
    const { preferences, initialPath, version, home } = await api.shell.start();
    usePreferences.setState(preferences);
    if (initialPath) await openPath(initialPath);
    useSession.setState({ ready: true, version, home, failure: undefined });
  } catch (error) {
    useSession.setState({ failure: failureOf(error) });
  }
}

/** Loads the preferences and opens the path that the studio was started on, once connected. */
export function beginSession(): () => void {
  void load();
  return useConnection.subscribe(load);
}

/** A path with the home folder written as `~`. */
export function shortPath(path: string): string {
  const { home } = useSession.getState();
  return home && path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
