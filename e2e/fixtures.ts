import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Browser, test as base, expect, type Page } from '@playwright/test';
import { findElectron } from '../app/shell/find-electron.ts';
import { messageOf } from '../core/base/errors.ts';
import { packagedExecutable, startPackaged } from './testing/packaged.ts';
import {
  launchChromium,
  NO_GPU,
  type Studio,
  startInBrowser,
  startInElectron,
} from './testing/shells.ts';

export { dropFiles, runCli } from './testing/shells.ts';
export { expect };

/** A test runs in both shells, unless it is tagged `@browser` or `@desktop`. */
export interface ShellOption {
  shell: 'chromium' | 'electron';
}

interface Fixtures {
  /** An empty folder, removed afterwards. */
  scratch: string;
  /** A fresh RANGE_STUDIO_HOME. */
  home: string;
  /** What to start the studio on: `test.use({ initialPath })`. */
  initialPath: string | undefined;
  /** In Electron, start the packaged app instead: `test.use({ packaged: true })`. */
  packaged: boolean;
  /** Console errors that the test means to cause. Any other fails it. */
  expectedErrors: RegExp[];
  studio: Studio;
}

type Launcher = { browser: Browser } | { electron: string } | { missing: string };

interface WorkerFixtures {
  launcher: Launcher;
  /** The packaged app's executable. The first call packages it. */
  packagedApp(): Promise<string>;
}

function watchForTrouble(page: Page, trouble: string[]): void {
  page.on('pageerror', (error) => trouble.push(`uncaught: ${error.stack || error.message}`));
  page.on('console', (message) => {
    if (message.type() === 'error') trouble.push(`console: ${message.text()}`);
  });
  page.on('request', (request) => {
    const isOurs = /^(data:|(blob:)?(range-studio:\/\/app|http:\/\/127\.0\.0\.1:\d+)\/)/;
    if (!isOurs.test(request.url())) trouble.push(`outside request: ${request.url()}`);
  });
}

export const test = base.extend<Fixtures, ShellOption & WorkerFixtures>({
  shell: ['chromium', { option: true, scope: 'worker' }],
  initialPath: [undefined, { option: true }],
  packaged: [false, { option: true }],

  launcher: [
    async ({ shell }, use) => {
      if (shell === 'electron') {
        const found = findElectron().then((electron) => ({ electron }));
        return use(await found.catch((error) => ({ missing: messageOf(error) })));
      }
      const browser = await launchChromium(NO_GPU);
      await use({ browser });
      await browser.close();
    },
    { scope: 'worker', timeout: 180_000 },
  ],

  packagedApp: [
    async ({ shell }, use) => {
      const folder = await mkdtemp(join(tmpdir(), `rs-${shell}-package-`));
      let made: Promise<string> | undefined;
      await use(() => {
        made ??= packagedExecutable(folder);
        return made;
      });
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    },
    { scope: 'worker' },
  ],

  scratch: async ({ shell }, use) => {
    const folder = await mkdtemp(join(tmpdir(), `rs-${shell}-`));
    await use(folder);
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  },

  home: ({ scratch }, use) => use(join(scratch, 'home')),

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  expectedErrors: ({}, use) => use([]),

  studio: async (
    { launcher, packaged, packagedApp, home, initialPath, expectedErrors },
    use,
    testInfo,
  ) => {
    if ('missing' in launcher) return testInfo.skip(true, launcher.missing);
    const trouble: string[] = [];
    const options = { home, path: initialPath, onPage: (page) => watchForTrouble(page, trouble) };
    const studio =
      'browser' in launcher
        ? await startInBrowser(launcher.browser, options)
        : packaged
          ? await startPackaged(await packagedApp(), options)
          : await startInElectron(launcher.electron, options);
    try {
      studio.page.setDefaultTimeout(60_000);
      // With no graphics card, one spinner or busy link keeps a processor drawing.
      await studio.page.emulateMedia({ reducedMotion: 'reduce' });
      await studio.page.getByRole('navigation', { name: 'Views' }).waitFor();
      await use(studio);
      if (testInfo.status !== testInfo.expectedStatus && !studio.page.isClosed()) {
        await studio.page.screenshot({ path: testInfo.outputPath('failure.png') });
      }
      expect(trouble.filter((text) => !expectedErrors.some((one) => one.test(text)))).toEqual([]);
    } finally {
      await studio.close();
    }
  },

  page: ({ studio }, use) => use(studio.page),
});
