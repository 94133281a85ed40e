import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { remotesFile } from '../base/state-paths.ts';
import { candidateEndpoints } from '../runtime/docker/engine/endpoints.ts';
import { listLeases, takeLease } from '../runtime/lease.ts';
import { parseSshAddress } from '../runtime/remote/ssh-address.ts';
import { saveRun } from '../runtime/run-store.ts';
import {
  chooseEngine,
  findCluster,
  listChoices,
  removeRemote,
  requireFreeName,
} from './choices.ts';

const LAB = 'ssh://ranges@lab.example:2222';
const addresses = async () => (await candidateEndpoints()).map(({ address }) => address);

beforeEach(() => {
  const home = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  const env = { RANGE_STUDIO_HOME: home, DOCKER_CONFIG: home, DOCKER_HOST: '', DOCKER_CONTEXT: '' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  cpSync(new URL('fixtures/remotes-v1.json', import.meta.url), remotesFile());
  return () => rmSync(home, { recursive: true });
});
afterEach(() => vi.unstubAllEnvs());

test('the stored choice is used, unless a variable names another engine', async () => {
  expect(await addresses()).toEqual([LAB]);
  vi.stubEnv('DOCKER_HOST', 'unix:///elsewhere.sock');
  expect(await addresses()).toEqual(['unix:///elsewhere.sock']);
  expect((await listChoices()).overridden_by).toBe('DOCKER_HOST');
  vi.stubEnv('DOCKER_HOST', '');
  await chooseEngine('default');
  expect(await addresses()).toContain('unix:///var/run/docker.sock');
});

test('a stored cluster keeps its settings, and its ranges are built where they say', async () => {
  cpSync(new URL('fixtures/remotes-with-cluster-v1.json', import.meta.url), remotesFile());
  expect((await findCluster('cloud')).cluster).toEqual({
    registry: 'registry.example/pods',
    build_on: 'lab',
    runtime_class: 'kata',
    node_selector: { pool: 'ranges' },
    tolerations: ['ranges=true:NoSchedule'],
    pull_secret: 'login',
  });
  expect(await addresses()).toEqual([LAB]);
  await expect(findCluster('lab')).rejects.toMatchObject({ code: 'not-a-cluster' });
  await expect(removeRemote('lab')).rejects.toThrow('builds for the cluster "cloud"');
});

test('a damaged list is refused and kept, where ignoring it would change the machine', async () => {
  writeFileSync(remotesFile(), '{"version": 2}');
  await expect(addresses()).rejects.toMatchObject({ code: 'remotes-unreadable' });
  await expect(chooseEngine('default')).rejects.toMatchObject({ code: 'remotes-unreadable' });
  expect(readFileSync(remotesFile(), 'utf8')).toBe('{"version": 2}');
});

test('a remote that holds a lost run is removed only by force, which frees its project', async () => {
  const lease = await takeLease({ id: 'r', project: 'p', socket: null, starter: null }, () => {});
  await saveRun({ id: 'r', project: 'p', status: 'failed', engine: LAB, evidence: null });
  await expect(removeRemote('lab', { force: true })).rejects.toMatchObject({
    code: 'remote-in-use',
  });
  await lease.abandon();
  await expect(removeRemote('lab')).rejects.toMatchObject({ code: 'remote-in-use' });
  await removeRemote('lab', { force: true });
  expect(await listLeases()).toEqual([]);
  expect((await listChoices()).choices).toMatchObject([
    { name: 'default', chosen: true },
    { name: 'devbox' },
  ]);
});

test.each([
  ['default', 'remote-exists'],
  ['lab', 'remote-exists'],
  ['../x', 'invalid-remote-name'],
])('%s cannot name another remote', async (name, code) => {
  await expect(requireFreeName(name, 'ssh://other.example')).rejects.toMatchObject({ code });
});

test('an SSH address gives its parts', () => {
  expect(parseSshAddress('ssh://me@corp@[::1]:22/run/d.sock')).toMatchObject({
    user: 'me@corp',
    host: '::1',
    port: '22',
    socket: '/run/d.sock',
  });
  expect(parseSshAddress('ssh://lab/').socket).toBe('/var/run/docker.sock');
});

test.each([
  'ssh://-oProxyCommand=x',
  'ssh://-l@lab',
  'ssh://lab/a;b',
  "ssh://lab/'",
  'ssh://lab:70000',
  'ssh://',
  'ssh://me:hunter2@lab',
])('%s is refused before ssh sees it', (address) => {
  expect(() => parseSshAddress(address)).toThrow(
    expect.objectContaining({
      code: 'engine-address-invalid',
      message: expect.not.stringContaining('hunter2'),
    }),
  );
});
