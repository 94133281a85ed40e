import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { runDesktopApp } from './desktop-launcher.ts';
import { READY_LINE } from './window-requests.ts';

const desktop = { DISPLAY: ':0', PATH: process.env.PATH };

/** Launches a script that behaves as Electron does in some circumstance. */
async function launch(script, options = {}) {
  const folder = await scratchWith({ electron: `#!/bin/sh\ncd "$(dirname "$0")"\n${script}` });
  const env = { ...desktop, ELECTRON_OVERRIDE_DIST_PATH: folder, ELECTRON_RUN_AS_NODE: '1' };
  return { folder, ...(await runDesktopApp({ env, ...options })) };
}

describe.runIf(process.platform === 'linux')('the launcher', () => {
  test('does not look for Electron without a display', async () => {
    expect(await runDesktopApp({ env: {}, packageFolder: await scratchWith() })).toMatchObject({
      obstacle: { code: 'no-display' },
    });
  });

  test.each([
    [false, ['/a b']],
    [true, ['--no-sandbox', '/a b']],
  ])('as root (%s) passes %j', async (isRoot, expected) => {
    const script = 'shift; printf "%s\\n" "$@" $ELECTRON_RUN_AS_NODE > arguments';
    const { folder, exitCode } = await launch(script, { isRoot, path: '/a b' });
    expect(exitCode).toBe(0);
    expect((await readFile(join(folder, 'arguments'), 'utf8')).trim().split('\n')).toEqual(
      expected,
    );
  });

  test.each([
    [
      'FATAL:setuid_sandbox_host.cc(158)] The SUID sandbox helper binary was found',
      'sandbox-unavailable',
      /chmod 4755/,
    ],
    ['ERROR:ozone_platform_x11.cc(239)] Missing X server or DISPLAY', 'no-display', /ssh -L/],
    ['electron: error while loading shared libraries: libnss3.so', 'electron-failed', /apt-get/],
  ])('explains "%s"', async (line, code, hint) => {
    const { obstacle } = await launch(`echo "${line}" >&2; exit 133`);
    expect(obstacle).toMatchObject({ code, hint: expect.stringMatching(hint) });
  });

  test('gives up on an app that opens no window', async () => {
    vi.stubEnv('RANGE_STUDIO_ELECTRON_START_SECONDS', '0.1');
    expect((await launch('exec sleep 600')).obstacle.message).toMatch(/no window opened/);
  });

  test('does not fall back once the window has opened', async () => {
    const { obstacle, exitCode } = await launch(`echo "${READY_LINE}"; exit 3`);
    expect([obstacle, exitCode]).toEqual([undefined, 3]);
  });

  test('says so when Electron is not installed', async () => {
    const packageFolder = await scratchWith();
    const installedApp = join(packageFolder, 'app');
    const { obstacle } = await runDesktopApp({ env: desktop, packageFolder, installedApp });
    expect(obstacle).toMatchObject({
      code: 'electron-unavailable',
      message: expect.stringMatching(/not installed/),
    });
  });

  test('starts the desktop package where it has no Electron of its own', async () => {
    const packageFolder = await scratchWith({
      app: '#!/bin/sh\nprintf "%s|" "$@" > "$0.arguments"',
    });
    const installedApp = join(packageFolder, 'app');
    const options = { env: desktop, packageFolder, installedApp, isRoot: false, path: '/a b' };
    expect(await runDesktopApp(options)).toEqual({ exitCode: 0 });
    expect(await readFile(`${installedApp}.arguments`, 'utf8')).toBe('/a b|');
  });

  test('names an override that holds no Electron', async () => {
    const env = { ...desktop, ELECTRON_OVERRIDE_DIST_PATH: await scratchWith() };
    expect((await runDesktopApp({ env })).obstacle.message).toMatch(/OVERRIDE_DIST_PATH is set/);
  });
});
