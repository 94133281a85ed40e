import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { errnoOf, StudioError } from '../../core/base/errors.ts';
import { shippedPath } from '../../core/base/installation.ts';

const EXECUTABLES: Record<string, string> = {
  darwin: 'Electron.app/Contents/MacOS/Electron',
  win32: 'electron.exe',
};

const INSTALLED_APPS: Record<string, string> = {
  linux: '/opt/Range Studio/range-studio-desktop',
  darwin: '/Applications/Range Studio.app/Contents/MacOS/Range Studio',
  win32: join(process.env.ProgramFiles ?? '', 'Range Studio', 'Range Studio.exe'),
};

export interface ElectronSearch {
  env?: NodeJS.ProcessEnv;
  /** The folder of the `electron` package. */
  packageFolder?: string;
  /** Where the desktop package puts its executable. */
  installedApp?: string;
  report?(text: string): void;
}

const DOWNLOAD_HINT =
  'Check the network or HTTPS_PROXY and start again: the download resumes. Or set ELECTRON_MIRROR to a mirror, or ELECTRON_OVERRIDE_DIST_PATH to a folder holding an unpacked Electron.';

function unavailable(message: string, hint = DOWNLOAD_HINT): StudioError {
  return new StudioError('electron-unavailable', message, hint);
}

/** The line of a program's output that best says what went wrong. */
export function tellingLine(output: string): string {
  const lines = output.split('\n').map((line) => line.trim());
  const telling = lines.find((line) => /FATAL|^\w*Error\b|error while loading/.test(line));
  return (telling ?? lines.findLast(Boolean) ?? 'it gave no reason').slice(0, 400);
}

async function install(
  installer: string,
  given: NodeJS.ProcessEnv,
  report: ElectronSearch['report'],
): Promise<void> {
  const { fetchElectron } = await import('./fetch-electron.ts');
  const env = await fetchElectron(installer, given, report).catch(async (error: Error) => {
    if (error instanceof StudioError) throw error;
    const { certificateComplaint, untrustedHint } = await import('../../core/base/authorities.ts');
    const cause = error.cause ?? error;
    const reason = certificateComplaint(cause) || errnoOf(cause);
    throw unavailable(`Electron could not be downloaded: ${reason}.`, untrustedHint(cause));
  });
  const child = spawn(process.execPath, [installer], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  let errors = '';
  child.stderr.on('data', (chunk: Buffer) => {
    errors = (errors + chunk).slice(-8192);
  });
  const [status] = await once(child, 'close');
  if (status !== 0) throw unavailable(`Electron could not be unpacked: ${tellingLine(errors)}.`);
}

const electronPackage = (): string => shippedPath('node_modules', 'electron');

/** The desktop package, for a command line that has no Electron of its own. */
export function findInstalledApp(search: ElectronSearch = {}): string | undefined {
  const { env = process.env, packageFolder = electronPackage() } = search;
  const { installedApp = INSTALLED_APPS[process.platform] } = search;
  if (env.ELECTRON_OVERRIDE_DIST_PATH || existsSync(join(packageFolder, 'install.js'))) return;
  return installedApp && existsSync(installedApp) ? installedApp : undefined;
}

/** The path of Electron's executable, downloaded first if need be. */
export async function findElectron(search: ElectronSearch = {}): Promise<string> {
  const { env = process.env, packageFolder = electronPackage() } = search;
  const override = env.ELECTRON_OVERRIDE_DIST_PATH;
  const folder = override || join(packageFolder, 'dist');
  const executable = join(folder, EXECUTABLES[process.platform] ?? 'electron');
  // The installer writes path.txt last, so one that was cut short has left none.
  const isWhole = override || existsSync(join(packageFolder, 'path.txt'));
  if (isWhole && existsSync(executable)) return executable;
  if (override)
    throw unavailable(`ELECTRON_OVERRIDE_DIST_PATH is set, but ${executable} is missing.`);
  const installer = join(packageFolder, 'install.js');
  if (!existsSync(installer)) {
    const hint =
      'For a window of its own, install the desktop package, or run `npm start` in a clone.';
    throw new StudioError('electron-unavailable', 'Electron is not installed here.', hint);
  }
  search.report?.('Downloading Electron, once…');
  await install(installer, env, search.report);
  if (existsSync(executable)) return executable;
  throw unavailable(`Electron's installer left nothing at ${executable}.`);
}
