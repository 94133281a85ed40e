/** Starts the built studio in either shell, for the specs and for the screenshots. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import {
  _electron,
  type Browser,
  chromium,
  expect,
  type JSHandle,
  type Page,
} from '@playwright/test';
import { electronArguments } from '../../app/shell/desktop-launcher.ts';
import { builtPath } from '../../core/base/installation.ts';

const CHROMIUM_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
export const OFFLINE_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];
/** Without a graphics card Chromium emulates one, which costs more than drawing directly. */
export const NO_GPU = '--disable-gpu';

/** Chromium heeds only the last such list, so this one repeats what matters of Playwright's. */
const UNUSED_FEATURES = [
  // Each window would load its address bar's pop-ups, which costs half as much as the studio does.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
];

export interface Studio {
  page: Page;
  /** The process that hosts the API. */
  process: ChildProcess;
  /** The `electron` module of the main process, in the desktop app. */
  electron?: JSHandle<typeof import('electron')>;
  /** Ends it as a signal would, which seals whatever it started. */
  close(): Promise<void>;
}

export interface StudioOptions {
  home: string;
  path?: string;
  /** Called before the page loads the studio. */
  onPage?(page: Page): void | Promise<void>;
}

export function environment(home: string): Record<string, string> {
  const { ELECTRON_RUN_AS_NODE: _, ...inherited } = process.env;
  return { ...inherited, RANGE_STUDIO_HOME: home, RANGE_STUDIO_UPLINK_NETWORK: 'none' };
}

/** Runs the built command line and returns what it printed. Rejects if it fails. */
export async function runCli(home: string, ...args: string[]): Promise<string> {
  const command = [builtPath('node', 'cli.cjs'), ...args];
  return (await promisify(execFile)(process.execPath, command, { env: environment(home) })).stdout;
}

export async function terminate(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const exited = once(child, 'exit');
  child.kill('SIGTERM');
  await exited;
}

export function launchChromium(...flags: string[]): Promise<Browser> {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const candidates = CHROMIUM_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const args = [...OFFLINE_FLAGS, `--disable-features=${UNUSED_FEATURES}`, ...flags];
  return chromium.launch({ executablePath: candidates.find(existsSync), args });
}

export async function startInBrowser(
  browser: Browser,
  { home, path, onPage, scale = 1 }: StudioOptions & { scale?: number },
): Promise<Studio> {
  const args = [builtPath('node', 'cli.cjs'), 'serve', '--json', ...(path ? [path] : [])];
  const server = spawn(process.execPath, args, {
    env: environment(home),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  if (!line) throw new Error('`range-studio serve` ended without printing its address.');
  try {
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      deviceScaleFactor: scale,
    });
    const page = await context.newPage();
    await onPage?.(page);
    await page.goto(JSON.parse(line).url);
    return { page, process: server, close: () => context.close().finally(() => terminate(server)) };
  } catch (error) {
    await terminate(server);
    throw error;
  }
}

export async function startInElectron(
  executablePath: string,
  { home, path, onPage }: StudioOptions,
): Promise<Studio> {
  const args = [...electronArguments(), ...OFFLINE_FLAGS, NO_GPU, ...(path ? [path] : [])];
  const app = await _electron.launch({ executablePath, args, env: environment(home) });
  const child = app.process();
  const page = await app.firstWindow();
  await onPage?.(page);
  // On an Electron older than Node 22, Playwright fails to find the module by itself.
  const electron = await app.evaluateHandle((found) =>
    found.app ? found : process.mainModule?.require('electron'),
  );
  // The menu is the last thing that a launch makes.
  await expect
    .poll(() => electron.evaluate(({ Menu }) => Menu.getApplicationMenu() !== null), {
      timeout: 60_000,
    })
    .toBe(true);
  return { page, electron, process: child, close: () => terminate(child) };
}

/** Drops real files or folders on the window, as the operating system would. */
export async function dropFiles(page: Page, ...files: string[]): Promise<void> {
  await page.getByRole('navigation', { name: 'Views' }).waitFor();
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await session.send('Input.dispatchDragEvent', { type, x: 600, y: 300, data });
  }
  await session.detach();
}
