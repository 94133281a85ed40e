import { RPCHandler } from '@orpc/server/message-port';
import { app, type BrowserWindow, dialog, ipcMain, shell } from 'electron';
import type { Host } from '../app/api/procedure.ts';
import { router } from '../app/api/router.ts';
import { sweepInBackground } from '../app/runs/studio-runs.ts';
import { READY_LINE } from '../app/shell/desktop-launcher.ts';
import { askWindow } from '../app/shell/window-requests.ts';
import { cachePath } from '../core/folders.ts';
import { PORT_MESSAGE } from '../preload/bridge.ts';
import { pathArgument } from './launch-arguments.ts';
import { installMenu } from './menu.ts';
import { guardQuitting } from './quitting.ts';
import { enforceSecurityPolicy, isFromStudio, STUDIO_URL } from './security-policy.ts';
import { bringForward, createWindow } from './window.ts';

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
  let path = pathArgument(process.argv, Boolean(process.defaultApp));
  app.setName('Range Studio');
  app.setPath('userData', cachePath('desktop'));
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
  await enforceSecurityPolicy();
  await installMenu();
  window = await createWindow();
  hostApi(window, path);
  guardQuitting(window);
  await window.loadURL(STUDIO_URL);
  console.log(READY_LINE);
  // Ranges live in this process, so a page that crashed only needs drawing again.
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason === 'crashed' || reason === 'oom') window?.reload();
  });
  sweepInBackground();
}

// The terminal or launcher that started the app may close first.
for (const output of [process.stdout, process.stderr]) output.on('error', () => undefined);

start().catch((error: unknown) => {
  console.error(error);
  app.exit(1);
});
