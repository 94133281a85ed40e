import { expect, test } from 'vitest';
import { hostSchema } from '../model/definition/schema.ts';
import { checkDeclarations, versionMatches } from './declarations.ts';

test.each([
  ['3.0', '1:3.0.3+dfsg-1', true],
  ['3.0.3', '1:3.0.3+dfsg-1', true],
  ['15', '15.20-0+deb12u1', true],
  ['9.2', '1:9.2p1-2+deb12u7', true],
  ['7.0', '5:7.0.15-1~deb12u5', true],
  ['1', '15.20-0', false],
  ['3.0', '3.01-1', false],
  ['3.0.3.1', '3.0.3-1', false],
  ['3.0', '3.0~rc1-1', false],
  ['3.0~rc1', '3.0~rc1-1', true],
  ['', '1.0', false],
])('version %j against %j is %s', (declared, installed, matches) => {
  expect(versionMatches(declared, installed)).toBe(matches);
});

test('each declaration is checked by what was seen', () => {
  const host = hostSchema.parse({
    name: 'box',
    os: { type: 'linux' },
    image: 'debian',
    interfaces: [{ network: 'lab' }],
    services: [
      { name: 'activated', port: 22, version: '9' },
      { name: 'cron', version: '3' },
      { name: 'tarball', port: 80, version: '1' },
    ],
    vulnerabilities: [
      { id: 'follows', description: '', service: 'tarball' },
      { id: 'alone', description: '' },
    ],
    scheduled_activity: [{ script: 'tick.sh', schedule: 'every 1m' }],
  });
  const results = checkDeclarations(host, {
    listeners: new Map([
      [22, ['/lib/systemd/systemd', '/usr/sbin/sshd']],
      [80, ['/opt/site']],
    ]),
    packages: new Map([
      ['/lib/systemd/systemd', { name: 'systemd', version: '252' }],
      ['/usr/sbin/sshd', { name: 'openssh-server', version: '1:9.2p1-2' }],
      ['cron', { name: 'cron', version: '3.0pl1-162' }],
    ]),
    units: new Map([['activity-1-tick.timer', 'masked']]),
  });
  expect(results.map(({ result }) => [result.ok, result.observed])).toEqual([
    [true, 'listening on 22, openssh-server 1:9.2p1-2'],
    [true, 'cron 3.0pl1-162'],
    [false, 'listening on 80, no package owns /opt/site, and no package is named tarball'],
    [false, 'tarball failed'],
    [true, 'vacuous: it names no service'],
    [false, 'activity-1-tick.timer is masked'],
  ]);
});
