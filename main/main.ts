import { resolve } from 'node:path';
import { RPCHandler } from '@orpc/server/message-port';
import { app, BrowserWindow, dialog, ipcMain, shell } from 'electron';
import type { Host } from '../app/api/procedure.ts';
import { router } from '../app/api/router.ts';
import { sweepInBackground } from '../app/runs/studio-runs.ts';
import { READY_LINE } from '../app/shell/desktop-launcher.ts';
import { askWindow } from '../app/shell/window-requests.ts';
import { cachePath } from '../core/folders.ts';
import { PORT_MESSAGE } from '../preload/bridge.ts';
import { installMenu } from './menu.ts';
import { guardQuitting } from './quitting.ts';
import {
  enforceSecurityPolicy,
  isFromStudio,
  STUDIO_URL,
  windowPreferences,
} from './security-policy.ts';

function pathArgument(): string | undefined {
  const words = process.argv.slice(1).filter((word) => !word.startsWith('-'));
  // Unpackaged, the first word is the app itself.
  const path = words[process.defaultApp ? 1 : 0];
  return path && resolve(path);
}

function hostApi(window: BrowserWindow, initialPath: string | undefined): void {
  const host: Host = {
    shell: 'electron',
    initialPath,
    async choosePath(kind) {
      const properties = [
        kind === 'folder' ? 'openDirectory' : 'openFile',
        'createDirectory',
      ] as const;
      return (await dialog.showOpenDialog(window, { properties: [...properties] })).filePaths[0];
    },
    reveal: (path) => shell.showItemInFolder(path),
  };
  const rpc = new RPCHandler(router);
  ipcMain.on(PORT_MESSAGE, (event) => {
    const [port] = event.ports;
    if (!port || !isFromStudio(event)) return;
    rpc.upgrade(port, { context: { host } });
    port.start();
  });
}

async function start(): Promise<void> {
  let path = pathArgument();
  app.setName('Range Studio');
  app.setPath('userData', cachePath('desktop'));
  if (!app.requestSingleInstanceLock({ path })) return app.quit();
  // macOS names a document this way, and may do so before the app is ready.
  app.on('open-file', (event, opened) => {
    event.preventDefault();
    path = opened;
    askWindow({ open: opened });
  });
  await enforceSecurityPolicy();
  installMenu();
  const window = new BrowserWindow({
    width: 1440,
    height: 900,
    minWidth: 900,
    minHeight: 560,
    show: false,
    autoHideMenuBar: true,
    webPreferences: windowPreferences,
  });
  window.once('ready-to-show', () => window.show());
  app.on('second-instance', (_event, _argv, _folder, data) => {
    const { path: open } = data as { path?: string };
    if (open) askWindow({ open });
    window.show();
  });
  hostApi(window, path);
  guardQuitting(window);
  await window.loadURL(STUDIO_URL);
  console.log(READY_LINE);
  // Ranges live in this process, so a page that crashed only needs drawing again.
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason === 'crashed' || reason === 'oom') window.reload();
  });
  sweepInBackground();
}

// The terminal or launcher that started the app may close first.
for (const output of [process.stdout, process.stderr]) output.on('error', () => undefined);

start().catch((error: unknown) => {
  console.error(error);
  app.exit(1);
});
