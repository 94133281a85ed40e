import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import {
  canStartEngine,
  copyImage,
  startOwnEngine,
} from '../../core/runtime/docker/engine/testing/own-engine.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { readRun } from '../../core/runtime/run-store.ts';
import { cli, home, lab, writeRange } from '../testing/harness.ts';

const PATIENCE = { timeout: 120_000, interval: 50 };
const pem = (folder: string, name: string) => join(home, folder, `${name}.pem`);

/** A folder as Docker's client keeps one. With no issuer, it is its own authority. */
function certify(name: string, issuer?: string): void {
  mkdirSync(join(home, name));
  execFileSync(
    'openssl',
    [
      ...['req', '-x509', '-newkey', 'ed25519', '-nodes', '-subj', `/CN=${name}`],
      ...['-addext', 'subjectAltName=IP:127.0.0.1,IP:::1'],
      ...['-keyout', pem(name, 'key'), '-out', pem(name, 'cert')],
      ...(issuer ? ['-CA', pem(issuer, 'cert'), '-CAkey', pem(issuer, 'key')] : []),
    ],
    { stdio: 'pipe' },
  );
  cpSync(pem(issuer ?? name, 'cert'), pem(name, 'ca'));
}

describe.runIf(canStartEngine)('an engine on tcp:// that asks for certificates', () => {
  let own: Awaited<ReturnType<typeof startOwnEngine>>;
  beforeAll(async () => {
    for (const name of ['authority', 'stranger', 'unwelcome']) certify(name);
    for (const name of ['server', 'client']) certify(name, 'authority');
    for (const name of ['unwelcome', 'anonymous']) cpSync(pem('authority', 'ca'), pem(name, 'ca'));
    own = await startOwnEngine({
      hosts: ['tcp://127.0.0.1:2375', 'tcp://127.0.0.1:2376', 'tcp://[::1]:2376'],
      tlsverify: true,
      tlscacert: pem('server', 'ca'),
      tlscert: pem('server', 'cert'),
      tlskey: pem('server', 'key'),
    });
    await copyImage(own.engine);
    vi.stubEnv('RANGE_STUDIO_EXEC_WITNESS', '0');
  });
  afterAll(() => own.remove());

  const call = (args: string[], env: object = {}) =>
    cli(args, {
      prefix: own.inItsNetwork,
      env: {
        DOCKER_HOST: 'tcp://127.0.0.1:2376',
        DOCKER_TLS_VERIFY: '1',
        DOCKER_CERT_PATH: join(home, 'client'),
        ...env,
      },
    });
  const statusWith = async (env: object) => (await call(['engine', 'status', '--json'], env)).json;

  test('runs a range, with input and output that cross it whole', async () => {
    const { json, stderr } = await call(['up', writeRange(lab('tls')), '--json']);
    expect(json.project, stderr).toBeDefined();
    const { stdout } = await cli(['exec', '--stdin', json.project, 'box', '--', 'wc', '-c'], {
      input: 'x'.repeat(100_000),
    });
    expect(stdout.trim()).toBe('100000');
    expect((await call(['down', json.project])).status).toBe(0);
    const { json: report } = await cli(['evidence', 'verify', json.evidence, '--json']);
    expect(report.badges).toMatchObject({ integrity: 'intact', seal: 'complete' });
    expect(report.badges.coverage).toBe('full');
    expect(await own.engine.docker.listContainers({ all: true })).toEqual([]);
  });

  test.each([
    ['an IPv6 address', { DOCKER_HOST: 'tcp://[::1]:2376' }],
    ["Docker's own folder", { DOCKER_CERT_PATH: '', DOCKER_CONFIG: join(home, 'client') }],
  ])('is reached with %s', async (_, env) => {
    expect(await statusWith(env)).toMatchObject({ state: 'ready' });
  });

  test.each([
    ['is not trusted', { DOCKER_CERT_PATH: join(home, 'stranger') }],
    ['did not accept', { DOCKER_CERT_PATH: join(home, 'unwelcome') }],
    ['did not accept', { DOCKER_CERT_PATH: '', DOCKER_CONFIG: join(home, 'anonymous') }],
    [
      'takes only TLS',
      { DOCKER_HOST: 'tcp://127.0.0.1', DOCKER_CERT_PATH: '', DOCKER_TLS_VERIFY: '' },
    ],
  ])('is refused or refuses, and says that it %s: %#', async (words, env) => {
    const { failure } = await statusWith(env);
    expect(failure.message).toContain(words);
    expect(failure.hint).toContain('DOCKER_CERT_PATH');
  });

  test('ends a run when it restarts, and is cleared', async () => {
    await call(['up', writeRange(lab('restarted'))]);
    const [{ id }] = await listLeases();
    await own.stop('TERM');
    await own.start();
    await expect.poll(listLeases, PATIENCE).toEqual([]);
    expect((await readRun(id)).failure).toMatchObject({ code: 'engine-connection-lost' });
    expect(await own.engine.docker.listContainers({ all: true })).toEqual([]);
  });
});
