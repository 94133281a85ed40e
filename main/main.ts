/**
 * What this file imports is loaded before the window opens, so it imports no library.
 * The API is loaded while the page starts, and everything else once the page has drawn.
 */

import type { BrowserWindow } from 'electron';
import { app, ipcMain, Menu } from 'electron';
import { askWindow, READY_LINE } from '../app/shell/window-requests.ts';
import { desktopCache } from '../core/base/state-paths.ts';
import { forkTasksWith } from '../core/base/task.ts';
import { PORT_MESSAGE } from '../preload/bridge.ts';
import { pathArgument } from './launch-arguments.ts';
import { enforceSecurityPolicy, isFromStudio, STUDIO_URL } from './security-policy.ts';
import { forkUtility } from './utility-process.ts';
import { bringForward, createWindow } from './window.ts';

/** A page that never draws must not leave the app without its menu. */
const LONGEST_WAIT_TO_DRAW_MS = 5000;

function fail(error: unknown): void {
  console.error(error);
  app.exit(1);
}

/** Serves the API to the window, and resolves once the window has drawn. */
function serveUntilDrawn(window: BrowserWindow, initialPath: string | undefined): Promise<void> {
  const loadApi = () => import('./host-api.ts');
  // This process is idle between serving the page and being asked for its script. At any other
  // moment, loading would hold up one of the two.
  const { webRequest } = window.webContents.session;
  webRequest.onCompleted(() => {
    webRequest.onCompleted(null);
    loadApi().catch(fail);
  });
  return new Promise((drawn) => {
    setTimeout(drawn, LONGEST_WAIT_TO_DRAW_MS);
    ipcMain.on(PORT_MESSAGE, (event) => {
      const [port] = event.ports;
      if (!port || !isFromStudio(event)) return;
      loadApi().then(({ hostApi }) => hostApi(port, window, { initialPath, drawn }), fail);
    });
  });
}

async function finishLaunch(window: BrowserWindow): Promise<void> {
  const [{ guardQuitting }, { installMenu }, { sweepInBackground }] = await Promise.all([
    import('./quitting.ts'),
    import('./menu.ts'),
    import('../core/run/launch/owned-runs.ts'),
  ]);
  if (window.isDestroyed()) return;
  guardQuitting(window);
  await installMenu();
  sweepInBackground();
}

async function start(): Promise<void> {
  let path = pathArgument(process.argv, Boolean(process.defaultApp));
  forkTasksWith(forkUtility);
  app.setName('Range Studio');
  app.setPath('userData', desktopCache());
  if (!app.requestSingleInstanceLock({ path })) return app.quit();
  // The Finder starts apps with a PATH that has neither Docker's helpers nor Homebrew's programs.
  if (process.platform === 'darwin') process.env.PATH += ':/usr/local/bin:/opt/homebrew/bin';
  let window: BrowserWindow | undefined;
  const open = (opened: string | undefined): void => {
    if (!window) {
      path = opened ?? path;
      return;
    }
    if (opened) askWindow({ open: opened });
    bringForward(window);
  };
  // macOS names a document this way, and may do so before the app is ready.
  app.on('open-file', (event, opened) => {
    event.preventDefault();
    open(opened);
  });
  app.on('second-instance', (_event, _argv, _folder, data) =>
    open((data as { path?: string }).path),
  );
  // Otherwise Electron builds a menu of its own, only for ours to replace it.
  Menu.setApplicationMenu(null);
  await enforceSecurityPolicy();
  window = createWindow();
  const drawn = serveUntilDrawn(window, path);
  await window.loadURL(STUDIO_URL);
  console.log(READY_LINE);
  // Ranges live in this process, so a page that crashed only needs drawing again.
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason === 'crashed' || reason === 'oom') window?.reload();
  });
  await drawn;
  await finishLaunch(window);
}

// The terminal or launcher that started the app may close first.
for (const output of [process.stdout, process.stderr]) output.on('error', () => undefined);

start().catch(fail);
