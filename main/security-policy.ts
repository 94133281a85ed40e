/** Everything that a window may do. What is not granted here is denied. */
import { app, type IpcMainEvent, protocol, session, type WebPreferences } from 'electron';
import { readPage } from '../app/server/pages.ts';
import { builtPath } from '../core/installation.ts';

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

/** Call before the app is ready; resolves once it is, and windows may open. */
export async function enforceSecurityPolicy(): Promise<void> {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true } },
  ]);
  app.on('web-contents-created', (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.on('will-attach-webview', (event) => event.preventDefault());
    contents.on('will-navigate', (event, url) => {
      if (url !== STUDIO_URL) event.preventDefault();
    });
  });
  await app.whenReady();
  restrictSession();
}
