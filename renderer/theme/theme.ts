import { create } from 'zustand';
import type { Preferences } from '../../core/format/preferences.ts';
import { savePreferences, usePreferences } from '../window/preferences.ts';

export type Theme = 'light' | 'dark';

const systemIsDark = window.matchMedia('(prefers-color-scheme: dark)');

/** The theme in force. The tokens have already changed when a subscriber hears of it. */
export const useTheme = create<{ theme: Theme }>(() => ({ theme: 'light' }));

function applyTheme(): void {
  const choice = usePreferences.getState().theme;
  const system = systemIsDark.matches ? 'dark' : 'light';
  const theme = choice === 'system' ? system : choice;
  document.documentElement.dataset.theme = theme;
  if (theme !== useTheme.getState().theme) useTheme.setState({ theme });
}

export function chooseTheme(theme: Preferences['theme']): void {
  savePreferences({ theme });
}

/** A token's present value, for canvases and editors that cannot read CSS: `token('--bg')`. */
export function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

systemIsDark.addEventListener('change', applyTheme);
usePreferences.subscribe(applyTheme);
applyTheme();
