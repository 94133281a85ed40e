import { execFileSync, spawnSync } from 'node:child_process';
import {
  cpSync,
  lstatSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { devboxPath } from '../../base/state-paths.ts';
import { IDLE_SCRIPT } from './cloud-config.ts';
import { readDevbox } from './devbox-store.ts';
import { addSshHost, removeSshHost } from './ssh-host.ts';

let folder: string;
const at = (name) => join(folder, name);

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  vi.stubEnv('RANGE_STUDIO_HOME', at("it's my home")).stubEnv(
    'RANGE_STUDIO_SSH_CONFIG',
    at('config'),
  );
  return () => rmSync(folder, { recursive: true });
});
afterEach(() => vi.unstubAllEnvs());

test('a stored devbox is read, and a name cannot leave its folder', async () => {
  cpSync(new URL('fixtures/devbox-v1.json', import.meta.url), devboxPath('default', 'devbox.json'));
  expect(await readDevbox('default')).toMatchObject({ region: 'eu-west-2', disk_gib: 200 });
  await expect(readDevbox('../x')).rejects.toMatchObject({ code: 'devbox-name-invalid' });
});

test("ssh finds the host and runs its proxy, and the user's configuration comes back as it was", async () => {
  const mine = Buffer.from(
    '# caf\xe9\r\nHost work\r\n  User me\r\nHost *\r\n  User other',
    'latin1',
  );
  writeFileSync(at('dotfile'), mine, { mode: 0o600 });
  symlinkSync(at('dotfile'), at('config'));
  const proxy = ['sh', '-c', `printf '%s|' "$RANGE_STUDIO_HOME" "$@" >${at('called')}`, 'sh'];
  await addSshHost('big', proxy);
  await addSshHost('big', proxy);
  const settings = (host) =>
    execFileSync('ssh', ['-F', at('config'), '-G', host], { encoding: 'utf8', stdio: 'pipe' });
  expect(settings('range-studio-devbox-big')).toMatch(/^user ubuntu$/m);
  expect(settings('work')).toMatch(/^user me$/m);
  expect(settings('work')).not.toContain('proxycommand');
  spawnSync('ssh', ['-F', at('config'), 'range-studio-devbox-big']);
  expect(readFileSync(at('called'), 'utf8')).toBe(`${at("it's my home")}|devbox|proxy|--name|big|`);
  await removeSshHost('big');
  expect([readFileSync(at('dotfile')), lstatSync(at('config')).isSymbolicLink()]).toEqual([
    mine,
    true,
  ]);
});

test.each([
  ['nothing for 61 minutes', {}, true],
  ['nothing for 59 minutes', { minutes: 59 }, false],
  ['an open studio and no range', { ss: 'a', pgrep: '1' }, true],
  ['a login beside the studio', { ss: 'a\nb', pgrep: '1' }, false],
  ['a running range', { docker: 'xfabric' }, false],
  ['a container that is not ours', { docker: 'x' }, false],
  ["only a run's owner, waiting to be fetched", { docker: 'xowner' }, true],
  ['a job left running', { uptime: 'up 2 min, load average: 1.20, 0.50, 0.10' }, false],
])('the idle check judges %s', (_, { minutes = 61, ...changes }, isIdle) => {
  const outputs = {
    ss: '',
    pgrep: '0',
    docker: '',
    uptime: 'up 2 min, load average: 0.20, 1.50, 3.00',
    ...changes,
  };
  for (const [name, output] of Object.entries(outputs))
    writeFileSync(at(name), `#!/bin/sh\n${output && `echo '${output}'`}\n`, { mode: 0o755 });
  const lastBusy = new Date(Date.now() - minutes * 60_000);
  writeFileSync(at('last-busy'), '');
  utimesSync(at('last-busy'), lastBusy, lastBusy);
  const env = { PATH: `${folder}${delimiter}${process.env.PATH}` };
  const { status, stderr } = spawnSync('sh', ['-c', IDLE_SCRIPT, 'sh', '60', at('last-busy')], {
    env,
  });
  expect([status, String(stderr)]).toEqual([isIdle ? 0 : 1, '']);
});
