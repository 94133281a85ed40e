/** Builds the real deb and looks inside. It is unpacked, never installed on this machine. */
import { execFileSync } from 'node:child_process';
import { globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { READY_LINE } from '../app/shell/window-requests.ts';
import { shippedPath } from '../core/base/installation.ts';
import { findProgram } from '../core/base/processes.ts';
import { launchPackaged, ordinaryUser } from '../e2e/testing/packaged.ts';
import { terminate } from '../e2e/testing/shells.ts';

const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' });
const EXECUTABLE = '/opt/Range Studio/range-studio-desktop';

describe.runIf(findProgram('dpkg-deb'))('the deb', () => {
  let scratch = '';
  let deb = '';
  const unpacked = (...path) => join(scratch, 'root', ...path);
  const read = (path) => readFileSync(unpacked(path), 'utf8');

  beforeAll(() => {
    scratch = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
    // Compressing it as for a release takes minutes.
    process.env.DPKG_DEB_COMPRESSOR_LEVEL = '0';
    run(process.execPath, shippedPath('scripts', 'package.ts'), 'deb', '--output', scratch);
    [deb] = globSync(join(scratch, '*.deb'));
    run('dpkg-deb', '--raw-extract', deb, unpacked());
  });
  afterAll(() => rmSync(scratch, { recursive: true }));

  test('apt can satisfy it, and root owns files that nobody else may change', () => {
    expect(run('apt-get', 'install', '--simulate', '--no-install-recommends', deb)).toMatch(
      /^Inst range-studio-desktop /m,
    );
    const entries = run('dpkg-deb', '--contents', deb).trim().split('\n');
    expect(entries.filter((line) => !/^.rw.r-.r-. root\/root /.test(line))).toEqual([]);
    expect(entries.join('\n')).toMatch(/^-rwxr-xr-x .*resources\/recipes\/nginx\/run\.sh$/m);
    expect(entries.filter((line) => /node_modules|\/node$|\.test\.ts/.test(line))).toEqual([]);
  });

  test('its AppArmor profile names the executable, and nothing turns the sandbox off', () => {
    expect(read('opt/Range Studio/resources/apparmor-profile')).toContain(`"${EXECUTABLE}"`);
    expect(read('DEBIAN/postinst')).toContain('/etc/apparmor.d/range-studio-desktop');
    const entry = 'usr/share/applications/range-studio-desktop.desktop';
    expect(read(entry)).toContain(`\nExec="${EXECUTABLE}" %U\n`);
    expect(run('desktop-file-validate', unpacked(entry))).toBe('');
  });

  test('it opens range.yaml and casts, and leaves other YAML alone', () => {
    run('update-mime-database', unpacked('usr/share/mime'));
    const globs = read('usr/share/mime/globs')
      .split('\n')
      .filter((line) => /^\w/.test(line));
    expect(globs.sort()).toEqual([
      'application/x-asciicast:*.cast',
      'application/x-range-definition:range.yaml',
      'application/x-range-definition:range.yml',
    ]);
    run('update-desktop-database', unpacked('usr/share/applications'));
    expect(read('usr/share/applications/mimeinfo.cache')).toContain(
      'application/x-range-definition=range-studio-desktop.desktop',
    );
  });

  test('its fuses are set', async () => {
    const wire = await getCurrentFuseWire(unpacked(EXECUTABLE));
    const states = (...names) =>
      names.map((name) => String.fromCharCode(wire[FuseV1Options[name]])).join('');
    expect(
      states('RunAsNode', 'EnableNodeOptionsEnvironmentVariable', 'EnableNodeCliInspectArguments'),
    ).toBe('000');
    expect(states('OnlyLoadAppFromAsar', 'EnableEmbeddedAsarIntegrityValidation')).toBe('11');
  });

  test('an ordinary user gets a window whose page is sandboxed', async () => {
    const options = { home: join(scratch, 'home'), ...(await ordinaryUser(scratch)) };
    const { child, prints } = launchPackaged(unpacked(EXECUTABLE), [], options);
    onTestFinished(() => terminate(child));
    await prints(new RegExp(READY_LINE));
    const [page] = run('pgrep', '-f', `${scratch}.*--type=renderer`).split('\n');
    const status = readFileSync(`/proc/${page}/status`, 'utf8');
    expect(status).toMatch(/^Seccomp:\s+2$/m);
    expect(status).toMatch(/^NSpid:\s+\d+\s+\d+/m);
  });
});
