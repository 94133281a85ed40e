import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { identify, isAlive } from '../../core/base/processes.ts';
import { addRemote, chooseEngine, listChoices } from '../../core/run/choices.ts';
import { describeEngine } from '../../core/runtime/docker/engine/status.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { trustHostKey } from '../../core/runtime/remote/host-keys.ts';
import { startRelay } from '../../core/runtime/remote/testing/loopback.ts';
import { hasSshd, makeKey, startSshd } from '../../core/runtime/remote/testing/sshd.ts';
import { readRun } from '../../core/runtime/run-store.ts';
import {
  boot,
  cli,
  cliJson,
  engine,
  home,
  lab,
  leftovers,
  writeRange,
} from '../testing/harness.ts';

const PATIENCE = { timeout: 120_000, interval: 100 };
const engineSocket = engine.address.replace('unix://', '');
const codeOf = async (...args) => (await cli([...args, '--json'])).json.code;

function defineContext(name, Host) {
  const folder = join(
    home,
    'docker',
    'contexts',
    'meta',
    createHash('sha256').update(name).digest('hex'),
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, 'meta.json'),
    JSON.stringify({ Name: name, Endpoints: { docker: { Host } } }),
  );
}

async function expectLoss(id) {
  await expect.poll(async () => (await readRun(id)).status, PATIENCE).toBe('failed');
  const { failure, evidence } = await readRun(id);
  expect(failure.code).toBe('engine-connection-lost');
  const { json: report } = await cli(['evidence', 'verify', evidence, '--json']);
  expect(report.badges).toMatchObject({
    integrity: 'intact',
    seal: 'incomplete',
    coverage: 'partial',
  });
  expect(JSON.stringify(report)).toContain('engine-connection-lost');
  expect(await leftovers()).not.toEqual([]);
}

describe.runIf(hasSshd && engine.address.startsWith('unix://'))(
  'an engine on another machine',
  () => {
    let sshd: Awaited<ReturnType<typeof startSshd>>;
    beforeAll(async () => {
      sshd = await startSshd(engineSocket);
      const env = { ...sshd.env, DOCKER_CONFIG: join(home, 'docker') };
      for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    });
    afterAll(async () => {
      await chooseEngine('default');
      vi.unstubAllEnvs();
      await sshd.stop();
    });

    test('an unknown host key is shown, and trusted only if it is the one agreed to', async () => {
      const { json: refusal } = await cli(['remote', 'add', 'lab', sshd.address, '--json']);
      expect(refusal).toMatchObject({
        code: 'host-key-unknown',
        details: { fingerprint: sshd.fingerprint },
      });
      expect(refusal.message).toContain(sshd.fingerprint);
      const other = makeKey(sshd.path('other'));
      await expect(trustHostKey(sshd.address, other)).rejects.toMatchObject({
        code: 'host-key-mismatch',
      });
      expect([existsSync(sshd.path('known_hosts')), sshd.logins()]).toEqual([false, 0]);
      expect((await listChoices()).choices.map(({ name }) => name)).toEqual(['default']);

      await cliJson(
        'remote',
        'add',
        'lab',
        sshd.address,
        '--fingerprint',
        sshd.fingerprint,
        '--use',
      );
      expect(await cliJson('engine', 'status')).toEqual({
        state: 'ready',
        summary: expect.stringMatching(/^Docker .* on lab$/),
      });
    });

    test.each(['ed25519', 'ecdsa'])(
      'a key other than the known %s one is refused, whatever the configuration says',
      async (type) => {
        const known = readFileSync(sshd.path('known_hosts'), 'utf8');
        onTestFinished(() => {
          writeFileSync(sshd.path('known_hosts'), known);
          writeFileSync(sshd.path('config'), sshd.config);
        });
        makeKey(sshd.path(`old-${type}`), type);
        const changed = `${known.split(' ')[0]} ${readFileSync(sshd.path(`old-${type}.pub`))}`;
        writeFileSync(sshd.path('known_hosts'), changed);
        writeFileSync(sshd.path('config'), `StrictHostKeyChecking no\n${sshd.config}`);
        const logins = sshd.logins();
        expect((await describeEngine()).failure.code).toBe('host-key-changed');
        await expect(trustHostKey(sshd.address, sshd.fingerprint)).rejects.toMatchObject({
          code: 'host-key-changed',
        });
        expect([readFileSync(sshd.path('known_hosts'), 'utf8'), sshd.logins()]).toEqual([
          changed,
          logins,
        ]);
      },
    );

    test.each([
      ['ssh://lab/no/docker.sock', 'engine-unavailable'],
      ['ssh://no-such-user@lab', 'ssh-login-refused'],
    ])('%s is refused as %s, and not remembered', async (address, code) => {
      await expect(addRemote(address, 'other')).rejects.toMatchObject({ code });
      expect((await listChoices()).choices).toHaveLength(2);
    });

    test('a range runs over one connection, and is reaped there whichever engine is chosen', async () => {
      const logins = sshd.logins();
      const { sh, job, run, oracle } = await boot(lab('over-ssh'));
      expect(await sh('attacker', 'busybox ping -c1 10.9.0.10 >/dev/null && echo reached')).toBe(
        'reached',
      );
      // The end of input must cross the tunnel without closing the output.
      expect(
        (await oracle.exec('box', ['wc', '-c'], { input: Buffer.alloc(3e6) })).stdout.toString(),
      ).toBe('3000000\n');
      const { location } = await job.stop();
      expect([run.engine, sshd.logins() - logins]).toEqual([sshd.address, 1]);
      expect((await cliJson('evidence', 'verify', location)).badges.coverage).toBe('full');

      const { project } = await cliJson('up', writeRange(lab('crashes')));
      const [{ owner }] = await listLeases();
      expect(await codeOf('remote', 'remove', 'lab')).toBe('remote-in-use');
      process.kill(owner.pid, 'SIGKILL');
      await expect.poll(() => isAlive(owner), PATIENCE).toBe(false);
      const before = sshd.logins();
      const env = { DOCKER_HOST: `unix://${join(home, 'no.sock')}` };
      const { json } = await cli(['reaper', '--json'], { env });
      expect(json.reaped.map((each) => each.project)).toEqual([project]);
      expect([await leftovers(), sshd.logins() - before]).toEqual([[], 1]);
    });

    test('a lost connection ends the run with a gap, and the owner clears up once it is back', async () => {
      const { project } = await cliJson('up', writeRange(lab('cut-off')));
      const [{ id, owner }] = await listLeases();
      sshd.relay.become('down');
      await expectLoss(id);
      expect(await describeEngine()).toMatchObject({
        state: 'lost',
        summary: 'Connection to lab lost',
      });
      expect(await codeOf('down', project)).toBe('remote-unreachable');

      sshd.relay.become('up');
      await expect.poll(listLeases, PATIENCE).toEqual([]);
      expect(await leftovers()).toEqual([]);
      expect((await describeEngine()).state).toBe('ready');
      await expect.poll(() => isAlive(identify(owner.pid)), PATIENCE).toBe(false);
    });

    test('ssh:// and tcp:// contexts both notice a network that only goes silent', async () => {
      const relay = await startRelay(engineSocket);
      onTestFinished(relay.stop);
      defineContext('by-ssh', sshd.address);
      defineContext('by-tcp', `tcp://127.0.0.1:${relay.port}`);
      const ids = [];
      for (const name of ['by-ssh', 'by-tcp']) {
        await chooseEngine(name);
        ids.push((await boot(lab(name))).run.id);
      }
      for (const each of [relay, sshd.relay]) each.become('silent');
      await Promise.all(ids.map(expectLoss));
      for (const each of [relay, sshd.relay]) each.become('up');
      await expect.poll(listLeases, PATIENCE).toEqual([]);
      expect(await leftovers()).toEqual([]);
    });
  },
);
