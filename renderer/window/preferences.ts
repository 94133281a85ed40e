import { create } from 'zustand';
import type { Preferences, PreferencesChange } from '../../core/format/preferences.ts';
import { api } from '../api/client.ts';
import { toastFailure } from '../ui/index.ts';

export const usePreferences = create<Preferences>(() => ({
  version: 1,
  theme: 'system',
  layouts: {},
  recents: [],
}));

/** Takes effect at once, and is then stored. */
export function savePreferences(change: Pick<PreferencesChange, 'theme' | 'layouts'>): void {
  usePreferences.setState(({ theme, layouts }) => ({
    theme: change.theme ?? theme,
    layouts: { ...layouts, ...change.layouts },
  }));
  api.shell.changePreferences(change).catch(toastFailure);
}

export function changeRecents(change: Pick<PreferencesChange, 'opened' | 'forget'>): void {
  api.shell
    .changePreferences(change)
    .then(({ recents }) => usePreferences.setState({ recents }), toastFailure);
}
