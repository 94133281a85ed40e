/** Everything that a window may do. What is not granted here is denied. */
import {
  app,
  dialog,
  type IpcMainEvent,
  ipcMain,
  protocol,
  session,
  type WebPreferences,
} from 'electron';
import { readPage } from '../app/server/pages.ts';
import { builtPath } from '../core/base/installation.ts';
import { isRoot } from '../core/base/processes.ts';
import { PASTE_MESSAGE } from '../preload/bridge.ts';

const SCHEME = 'range-studio';

export const STUDIO_URL = `${SCHEME}://app/`;

export const windowPreferences: WebPreferences = {
  preload: builtPath('preload', 'preload.cjs'),
  sandbox: true,
  contextIsolation: true,
  nodeIntegration: false,
  webviewTag: false,
  navigateOnDragDrop: false,
  // The spell checker downloads its dictionaries.
  spellcheck: false,
};

export function isFromStudio({ sender, senderFrame }: IpcMainEvent): boolean {
  return senderFrame === sender.mainFrame && senderFrame.url === STUDIO_URL;
}

async function servePage(request: Request): Promise<Response> {
  const page = await readPage(new URL(request.url).pathname);
  if (!page) return new Response(null, { status: 404 });
  return new Response(page.body, { headers: page.headers });
}

function restrictSession(): void {
  const { defaultSession } = session;
  protocol.handle(SCHEME, servePage);
  defaultSession.setSpellCheckerLanguages([]);
  defaultSession.setPermissionRequestHandler((_contents, _permission, grant) => grant(false));
  defaultSession.setPermissionCheckHandler(() => false);
  defaultSession.setDevicePermissionHandler(() => false);
  defaultSession.webRequest.onBeforeRequest(({ url }, decide) => {
    const allowed = [STUDIO_URL, `blob:${STUDIO_URL}`, 'devtools://'];
    decide({ cancel: !allowed.some((prefix) => url.startsWith(prefix)) });
  });
}

/**
 * An AppImage's launcher turns the sandbox off by itself where user namespaces are restricted.
 * Only root, for whom Chromium has no sandbox, may go without.
 */
function requireSandbox(): void {
  if (!app.isPackaged || !app.commandLine.hasSwitch('no-sandbox') || isRoot()) return;
  const message = 'Range Studio opens other people’s files, and does not run without its sandbox.';
  const hint =
    'Start it without --no-sandbox. If this system restricts user namespaces, as Ubuntu 24.04 does, install the .deb package instead of the AppImage.';
  console.error(`error [sandbox-unavailable]: ${message}\nhint: ${hint}`);
  if (!process.stderr.isTTY) dialog.showErrorBox(message, hint);
  process.exit(1);
}

/** Call before the app is ready; resolves once it is, and windows may open. */
export async function enforceSecurityPolicy(): Promise<void> {
  protocol.registerSchemesAsPrivileged([
    {
      scheme: SCHEME,
      privileges: { standard: true, secure: true, supportFetchAPI: true, codeCache: true },
    },
  ]);
  app.on('web-contents-created', (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.on('will-attach-webview', (event) => event.preventDefault());
    contents.on('will-redirect', (event) => event.preventDefault());
    contents.on('will-navigate', (event, url) => {
      if (url !== STUDIO_URL) event.preventDefault();
    });
  });
  await app.whenReady();
  requireSandbox();
  restrictSession();
  ipcMain.on(PASTE_MESSAGE, (event) => {
    if (isFromStudio(event)) event.sender.paste();
  });
}
