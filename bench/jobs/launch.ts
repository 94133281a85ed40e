import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import { electronArguments } from '../../app/shell/desktop-launcher.ts';
import { findElectron } from '../../app/shell/find-electron.ts';
import { makeScratch } from '../../core/base/scratch.ts';
import { type Comparison, type Cost, inTurns, residentBytes } from '../measure.ts';

/** The debugger attaches after the launch is over, so that it costs neither side anything. */
const UNDISTURBED_MS = 3000;

const EMPTY_WINDOW = `
const { app, BrowserWindow } = require('electron');
app.setPath('userData', __dirname);
app.whenReady().then(() =>
  new BrowserWindow({ width: 1440, height: 900 }).loadURL('data:text/html,<p elementtiming=usable>Empty'));`;

/** Runs in the page: when the marked text reached the screen, in Unix milliseconds. */
const PAINTED_AT = `new Promise((resolve) => new PerformanceObserver((list) =>
  resolve(performance.timeOrigin + list.getEntries()[0].renderTime),
).observe({ type: 'element', buffered: true }))`;

async function timeLaunch(electron: string, args: string[]): Promise<Cost> {
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  const started = Date.now();
  const offline = ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND'];
  const app = spawn(electron, [...args, ...offline, '--remote-debugging-port=0'], { env });
  const exited = once(app, 'exit');
  try {
    for await (const line of createInterface(app.stderr)) {
      const address = /ws:\/\/\S+/.exec(line)?.[0];
      if (!address) continue;
      await delay(UNDISTURBED_MS);
      const peakBytes = residentBytes(Number(app.pid), 'VmHWM');
      const browser = await chromium.connectOverCDP(address, { noDefaults: true });
      const paintedAt = await browser.contexts()[0]?.pages()[0]?.evaluate<number>(PAINTED_AT);
      return { seconds: (Number(paintedAt) - started) / 1000, peakBytes };
    }
    throw new Error('Electron ended before it opened a window.');
  } finally {
    app.kill();
    await exited;
  }
}

export async function launch(): Promise<Comparison> {
  const electron = await findElectron();
  const empty = join(makeScratch(), 'empty.cjs');
  writeFileSync(empty, EMPTY_WINDOW);
  const [main = '', ...flags] = electronArguments();
  const costs = await inTurns(
    5,
    () => timeLaunch(electron, [main, ...flags]),
    () => timeLaunch(electron, [empty, ...flags]),
  );
  return { size: 'the welcome screen', ...costs };
}
