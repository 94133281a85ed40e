import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { type Failure, messageOf, toFailure } from '../../core/base/errors.ts';
import { builtPath } from '../../core/base/installation.ts';
import { positiveSetting, setting } from '../../core/base/settings.ts';
import {
  type ElectronSearch,
  findElectron,
  findInstalledApp,
  tellingLine,
} from './find-electron.ts';
import { READY_LINE } from './window-requests.ts';

export type Outcome = { exitCode: number } | { obstacle: Failure };

interface Launch extends ElectronSearch {
  path?: string;
  isRoot?: boolean;
}

const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function hasDisplay(env: NodeJS.ProcessEnv = process.env): boolean {
  return process.platform !== 'linux' || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}

/** Chromium refuses to run as root with its sandbox. For anyone else the sandbox stays on. */
export function sandboxArguments(isRoot: boolean = process.getuid?.() === 0): string[] {
  return isRoot ? ['--no-sandbox'] : [];
}

export function electronArguments(isRoot?: boolean): string[] {
  return [builtPath('node', 'main.cjs'), ...sandboxArguments(isRoot)];
}

function noDisplay(message: string): Failure {
  const hint =
    'Start it from a desktop session. On a remote machine, forward the port below with `ssh -L PORT:127.0.0.1:PORT` and use your own browser.';
  return { code: 'no-display', message, hint };
}

function diagnose(executable: string, output: string): Failure {
  const reason = tellingLine(output);
  if (/Missing X server|cannot open display|connect to Wayland/i.test(output)) {
    return noDisplay('The desktop app could not open the display.');
  }
  if (/sandbox|namespace/i.test(reason)) {
    const helper = `'${join(dirname(executable), 'chrome-sandbox').replaceAll("'", "'\\''")}'`;
    return {
      code: 'sandbox-unavailable',
      message: `Electron could not start its sandbox, and Range Studio does not run without it: ${reason}`,
      hint: `Run \`sudo chown root ${helper} && sudo chmod 4755 ${helper}\`, then start again.`,
    };
  }
  const hint = /error while loading shared libraries/.test(reason)
    ? 'Install that library. On Debian and Ubuntu: `sudo apt-get install libgtk-3-0 libnss3 libgbm1 libasound2-dev`.'
    : 'Set RANGE_STUDIO_DEBUG=1 to see all that Electron printed.';
  return { code: 'electron-failed', message: `The desktop app did not start: ${reason}`, hint };
}

async function supervise(executable: string, options: string[], launch: Launch): Promise<Outcome> {
  // Editors built on Electron leave this in their terminals, and it would turn ours into plain Node.
  const { ELECTRON_RUN_AS_NODE: _, ...env } = launch.env ?? process.env;
  const args = [...options, ...(launch.path ? [launch.path] : [])];
  const seconds = positiveSetting('ELECTRON_START_SECONDS', 60);
  const child = spawn(executable, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  let opened = false;
  let interrupted = false;
  const patience = setTimeout(() => {
    output += `\nError: no window opened within ${seconds} s`;
    child.kill('SIGKILL');
  }, seconds * 1000);
  const hear = (chunk: Buffer): void => {
    if (setting('DEBUG')) process.stderr.write(chunk);
    output = (output + chunk).slice(-16_384);
    if (opened || !output.includes(READY_LINE)) return;
    opened = true;
    clearTimeout(patience);
    launch.report?.(READY_LINE);
  };
  child.stdout.on('data', hear);
  child.stderr.on('data', hear);
  const forward = (signal: NodeJS.Signals): void => {
    interrupted = true;
    child.kill(signal);
  };
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forward);
  try {
    const [status] = await once(child, 'close');
    if (!opened && !interrupted && status !== 0) return { obstacle: diagnose(executable, output) };
    if (status !== 0 && !interrupted) {
      launch.report?.(`The desktop app ended unexpectedly: ${tellingLine(output)}`);
    }
    return { exitCode: status ?? 1 };
  } catch (error) {
    return { obstacle: diagnose(executable, messageOf(error)) };
  } finally {
    clearTimeout(patience);
    for (const signal of FORWARDED_SIGNALS) process.off(signal, forward);
  }
}

/** Runs the desktop app until it ends, or says what keeps it from starting. */
export async function runDesktopApp(launch: Launch = {}): Promise<Outcome> {
  if (!hasDisplay(launch.env)) {
    return { obstacle: noDisplay('There is no display: DISPLAY and WAYLAND_DISPLAY are unset.') };
  }
  try {
    const installed = findInstalledApp(launch);
    return installed
      ? await supervise(installed, sandboxArguments(launch.isRoot), launch)
      : await supervise(await findElectron(launch), electronArguments(launch.isRoot), launch);
  } catch (error) {
    return { obstacle: toFailure(error) };
  }
}
