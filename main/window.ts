import { BrowserWindow, Menu, nativeTheme, type Rectangle, screen } from 'electron';
import { shippedPath } from '../core/base/installation.ts';
import { windowPreferences } from './security-policy.ts';
import {
  DEFAULT_SIZE,
  fitInto,
  LEAST_SIZE,
  readBackground,
  readWindowState,
  saveWindowState,
} from './window-state.ts';

// Dragging reports every pixel.
const SAVE_DELAY_MS = 500;

function centred(): Rectangle {
  const { x, y, width, height } = screen.getPrimaryDisplay().workArea;
  return {
    ...DEFAULT_SIZE,
    x: x + Math.round((width - DEFAULT_SIZE.width) / 2),
    y: y + Math.round((height - DEFAULT_SIZE.height) / 2),
  };
}

function remember(window: BrowserWindow): void {
  let timer: NodeJS.Timeout | undefined;
  const save = (): void => {
    clearTimeout(timer);
    if (window.isDestroyed() || window.isMinimized()) return;
    saveWindowState({
      version: 1,
      bounds: window.getNormalBounds(),
      maximized: window.isMaximized(),
    });
  };
  const saveSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_DELAY_MS);
  };
  window.on('resize', saveSoon).on('move', saveSoon).on('close', save);
}

/** Electron has no menu for text. Where the page shows one of its own, this is not asked for. */
function offerTextMenu(window: BrowserWindow): void {
  window.webContents.on('context-menu', (_event, { isEditable, selectionText, editFlags }) => {
    if (!isEditable && !selectionText) return;
    Menu.buildFromTemplate([
      { role: 'cut', visible: isEditable, enabled: editFlags.canCut },
      { role: 'copy', enabled: editFlags.canCopy },
      { role: 'paste', visible: isEditable, enabled: editFlags.canPaste },
    ]).popup({ window });
  });
}

/** The one window, where it last was. It shows at once: a hidden one would be drawn twice. */
export function createWindow(): BrowserWindow {
  const state = readWindowState();
  const bounds = state?.bounds ?? centred();
  const window = new BrowserWindow({
    ...fitInto(screen.getDisplayMatching(bounds).workArea, bounds),
    minWidth: LEAST_SIZE.width,
    minHeight: LEAST_SIZE.height,
    backgroundColor: readBackground(nativeTheme.shouldUseDarkColors),
    title: 'Range Studio',
    autoHideMenuBar: true,
    icon: shippedPath('packaging', 'icons', '256x256.png'),
    webPreferences: windowPreferences,
  });
  if (state?.maximized) window.maximize();
  remember(window);
  offerTextMenu(window);
  return window;
}

export function bringForward(window: BrowserWindow): void {
  if (window.isMinimized()) window.restore();
  window.show();
}
