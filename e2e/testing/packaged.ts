/** The packaged app. Its fuses shut out Playwright's launcher, so the page is reached over CDP. */
import { type ChildProcess, execFile, type SpawnOptions, spawn } from 'node:child_process';
import { chmodSync, globSync, mkdirSync, writeFileSync } from 'node:fs';
import { chmod, readFile, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { chromium, expect } from '@playwright/test';
import { sandboxArguments } from '../../app/shell/desktop-launcher.ts';
import { READY_LINE } from '../../app/shell/window-requests.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { isRoot } from '../../core/base/processes.ts';
import {
  environment,
  NO_GPU,
  OFFLINE_FLAGS,
  type Studio,
  type StudioOptions,
  terminate,
} from './shells.ts';

const EXECUTABLES = [
  'linux*-unpacked/range-studio-desktop',
  'mac*/Range Studio.app/Contents/MacOS/Range Studio',
  'win*-unpacked/Range Studio.exe',
];

/** Packages the built app into `folder`, unless RANGE_STUDIO_TEST_APP names an installed one. */
export async function packagedExecutable(folder: string): Promise<string> {
  if (process.env.RANGE_STUDIO_TEST_APP) return process.env.RANGE_STUDIO_TEST_APP;
  const command = [shippedPath('scripts', 'package.ts'), 'dir', '--output', folder];
  await promisify(execFile)(process.execPath, command);
  chmodSync(folder, 0o755);
  return join(folder, globSync(EXECUTABLES, { cwd: folder })[0]);
}

/** A user of the desktop app need have no Node, so here the name leads to one that fails. */
function pathWithoutNode(home: string): string {
  const folder = join(dirname(home), 'no-node');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'node'), '#!/bin/sh\nexit 127\n', { mode: 0o755 });
  return `${folder}${delimiter}${process.env.PATH}`;
}

const NOBODY = 65534;

/** Launch options for an ordinary user who may use our display. */
export async function ordinaryUser(scratch: string): Promise<SpawnOptions> {
  if (!isRoot()) return {};
  await chmod(scratch, 0o777);
  const XAUTHORITY = join(scratch, 'xauthority');
  if (process.env.XAUTHORITY) await writeFile(XAUTHORITY, await readFile(process.env.XAUTHORITY));
  return { uid: NOBODY, gid: NOBODY, cwd: scratch, env: { HOME: scratch, XAUTHORITY } };
}

export interface Launched {
  child: ChildProcess;
  /** Waits until it has printed a match, and returns that. */
  prints(pattern: RegExp): Promise<RegExpMatchArray>;
}

export function launchPackaged(
  executable: string,
  args: string[],
  { home, env, ...options }: SpawnOptions & { home: string },
): Launched {
  const child = spawn(executable, [...OFFLINE_FLAGS, NO_GPU, ...args], {
    ...options,
    env: { ...environment(home), PATH: pathWithoutNode(home), ...env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk;
    });
  }
  const prints = async (pattern) => {
    await expect.poll(() => output, { timeout: 60_000, intervals: [50] }).toMatch(pattern);
    return output.match(pattern);
  };
  return { child, prints };
}

export async function startPackaged(
  executable: string,
  { home, path, onPage }: StudioOptions,
): Promise<Studio> {
  const args = [...sandboxArguments(), '--remote-debugging-port=0', ...(path ? [path] : [])];
  const { child, prints } = launchPackaged(executable, args, { home });
  try {
    const [address] = await prints(/ws:\/\/127\.0\.0\.1:\S+(?=\s)/);
    await prints(new RegExp(READY_LINE));
    // Older Electron refuses the download settings that Playwright would otherwise apply.
    const browser = await chromium.connectOverCDP(address, { noDefaults: true });
    const [page] = browser.contexts()[0].pages();
    await onPage?.(page);
    return { page, process: child, close: () => browser.close().finally(() => terminate(child)) };
  } catch (error) {
    await terminate(child);
    throw error;
  }
}
