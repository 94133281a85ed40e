import { useEffect } from 'react';
import type { WindowRequest } from '../../app/shell/window-requests.ts';
import { api, bridge } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { chooseTheme, useTheme } from '../theme/theme.ts';
import { baseName } from '../ui/index.ts';
import { isMac } from '../ui/Shortcut.tsx';
import { chooseAndOpen } from '../window/choose-path.ts';
import { listCommands, runCommand, useCommandRegistry, useCommands } from '../window/commands.ts';
import { openPath, showDesign, showView } from '../window/navigation.ts';
import { usePreferences } from '../window/preferences.ts';
import { OPEN_PALETTE } from './CommandPalette.tsx';
import { showEngineChooser } from './engine-status.ts';
import { type Focus, triggers } from './shortcuts.ts';
import { views } from './views.ts';

function focusOf(target: Element): Focus {
  if (target.closest('[data-live-terminal]')) return 'terminal';
  if (target.closest('input, select, [role=textbox], .monaco-editor')) return 'text';
  if (target.matches('textarea') && !target.closest('.xterm')) return 'text';
  return target.closest('button, a, summary') ? 'control' : 'page';
}

function onKeyDown(event: KeyboardEvent): void {
  const { target } = event;
  if (event.defaultPrevented || event.isComposing || !(target instanceof Element)) return;
  if (target.closest('[role=dialog], [role=menu]')) return;
  const command = listCommands(useCommandRegistry.getState().owners).find(
    ({ shortcut }) => shortcut && triggers(shortcut, event, focusOf(target), isMac),
  );
  if (!command) return;
  event.preventDefault();
  event.stopPropagation();
  runCommand(command.id);
}

/** Editors and terminals swallow chords, so those are taken first; a plain key is offered last. */
function bindShortcuts(): () => void {
  const takeChord = (event: KeyboardEvent): void => {
    const inTerminal = event.target instanceof Element && focusOf(event.target) === 'terminal';
    const editsText = /^[acvxyz]$/i.test(event.key) && !event.altKey && !inTerminal;
    if ((event.ctrlKey || event.metaKey || event.altKey) && !editsText) onKeyDown(event);
  };
  const listening = new AbortController();
  window.addEventListener('keydown', takeChord, { capture: true, signal: listening.signal });
  window.addEventListener('keydown', onKeyDown, listening);
  return () => listening.abort();
}

function followDesktopRequests(): (() => void) | undefined {
  if (!bridge) return undefined;
  return follow<WindowRequest>({
    open: (signal) => api.shell.requests(undefined, { signal }),
    each: (request) => ('open' in request ? openPath(request.open) : runCommand(request.command)),
  });
}

/** The commands that every view has, and the keys and menu items that reach all commands. */
export function useStudioCommands(): void {
  const recents = usePreferences((preferences) => preferences.recents);
  const otherTheme = useTheme().theme === 'dark' ? 'light' : 'dark';
  useEffect(bindShortcuts, []);
  useEffect(followDesktopRequests, []);
  useCommands([
    { ...OPEN_PALETTE, id: 'studio.palette' },
    { ...OPEN_PALETTE, id: 'studio.palette-too', shortcut: 'Mod+Shift+P' },
    { id: 'studio.open', title: 'Open a folder…', shortcut: 'Mod+O', run: () => chooseAndOpen() },
    { id: 'studio.open-file', title: 'Open a file…', run: () => chooseAndOpen('file') },
    { id: 'studio.new', title: 'New range…', run: () => showDesign() },
    { id: 'studio.engine', title: 'Choose where ranges run…', run: () => showEngineChooser() },
    ...views.map(({ name, title, shortcut }) => ({
      id: `studio.show-${name}`,
      title: `Go to ${title}`,
      shortcut,
      run: () => showView(name),
    })),
    {
      id: 'studio.theme',
      title: `Switch to the ${otherTheme} theme`,
      run: () => chooseTheme(otherTheme),
    },
    ...recents.slice(0, 8).map(({ kind, path }) => ({
      id: `studio.recent:${path}`,
      title: `Open recent ${kind}: ${baseName(path)}`,
      run: () => openPath(path),
    })),
  ]);
}
