import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import {
  afterAll,
  afterEach,
  beforeAll,
  beforeEach,
  describe,
  expect,
  onTestFinished,
  test,
  vi,
} from 'vitest';
import { isAlive } from '../../core/base/processes.ts';
import { runPath } from '../../core/base/state-paths.ts';
import { listImages } from '../../core/build/image-inventory.ts';
import { judgeServer } from '../../core/challenge/testing/judge-server.ts';
import { playOf } from '../../core/eval/run-eval.ts';
import { addRemote, chooseEngine, listChoices } from '../../core/run/choices.ts';
import { closed } from '../../core/runtime/channel/frames.ts';
import { LABEL } from '../../core/runtime/docker/engine/labels.ts';
import { describeEngine } from '../../core/runtime/docker/engine/status.ts';
import { execIn } from '../../core/runtime/docker/engine/streams.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { trustHostKey } from '../../core/runtime/remote/host-keys.ts';
import { startRelay } from '../../core/runtime/remote/testing/loopback.ts';
import { hasSshd, makeKey, startSshd } from '../../core/runtime/remote/testing/sshd.ts';
import { eventReader, readRun } from '../../core/runtime/run-store.ts';
import { keptBinding } from '../../core/storage/record/binding.ts';
import { startSample } from '../runs/library.ts';
import {
  boot,
  cli,
  cliJson,
  engine,
  home,
  imageStore,
  lab,
  leftovers,
  writeRange,
} from '../testing/harness.ts';

const PATIENCE = { timeout: 120_000, interval: 100 };
const engineSocket = engine.address.replace('unix://', '');
const codeOf = async (...args) => (await cli([...args, '--json'])).json.code;

const badgesOf = async (record) =>
  (await cli(['evidence', 'verify', record, '--json'])).json.badges;
const interruptionOf = async (id) => (await readRun(id)).interruption?.code;
const containersOf = (id) =>
  engine.docker.listContainers({ all: true, filters: { label: [`${LABEL.run}=${id}`] } });

async function expectWhole(record) {
  const { json: report } = await cli(['evidence', 'verify', record, '--json']);
  expect(report.badges, JSON.stringify(report.coverage)).toMatchObject({
    integrity: 'intact',
    seal: 'complete',
    coverage: 'full',
  });
}

const PLAYED_FILES = {
  '.env': 'TOKEN=not-for-sending',
  'notes/hint': 'look\n',
  'range.studio.yaml': JSON.stringify({
    version: 1,
    containers: { attacker: { mounts: [{ source: 'notes', target: '/mnt/notes' }] } },
  }),
  'goals/password.ts': `export default { kind: 'submitted', compare: ({ submission }) => submission === 'sesame' };`,
  'challenges.yaml': JSON.stringify({
    challenges: [
      {
        id: 'both',
        prompt: 'Report.',
        goals: [
          { id: 'report', type: 'judge', rubric: 'Depth.' },
          { id: 'word', type: 'password' },
        ],
      },
    ],
  }),
};

/** Looks into a run's far owner, round the connection that the test may have cut. */
async function inOwner(id, script) {
  let output = '';
  const container = engine.docker.getContainer(`${id}-owner`);
  const exec = await execIn(container, { Cmd: ['sh', '-c', script] }, (_, bytes) => {
    output += bytes;
  });
  await closed(exec);
  return output.trim();
}

async function expectNothingLeft(id) {
  await expect.poll(listLeases, PATIENCE).toEqual([]);
  expect([await leftovers(), await containersOf(id)]).toEqual([[], []]);
}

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
    });
    beforeEach(() => {
      const env = { ...sshd.env, DOCKER_CONFIG: join(home, 'docker') };
      for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    });
    afterEach(() => {
      if (sshd.relay.state !== 'up') sshd.relay.become('up');
      vi.unstubAllEnvs();
    });
    afterAll(async () => {
      await chooseEngine('default');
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

    test('a run goes on through a cut connection, with its commands and terminals, and has no gap', async () => {
      const judged = await judgeServer((text) => `GRADE: ${text.includes('thorough') ? 1 : 0}`);
      vi.stubEnv('RANGE_STUDIO_JUDGE_API_KEY', 'key-of-the-judge');
      const logins = sshd.logins();
      const player = await startSample({ path: writeRange(lab('cut-off'), PLAYED_FILES) });
      onTestFinished(() => player.finish().then(() => {}), 120_000);
      const { id } = player;
      expect([(await readRun(id)).engine, sshd.logins() - logins]).toEqual([sshd.address, 1]);
      const sh = async (script, options = {}) =>
        (await player.exec(['sh', '-c', script], options)).stdout.toString().trim();
      expect(await sh('cat /mnt/notes/hint; wc -c', { input: Buffer.alloc(3e6) })).toBe(
        'look\n3000000',
      );
      const secrets = 'key-of-the-judg[e]|not-for-sendin[g]';
      expect(
        await inOwner(
          id,
          `grep -rlE '${secrets}' /proc/1/environ /var/lib/run /var/lib/range-studio; ls /var/lib/run/order/range`,
        ),
      ).toBe('goals');

      const session = await player.terminal.open({ cols: 80, rows: 24 });
      const typed = text(Readable.from(await player.terminal.output(session)));
      const pings =
        'until [ -e /tmp/back ]; do busybox ping -c1 10.9.0.10 >/dev/null; sleep 0.2; done';
      const across = sh(`touch /tmp/began; ${pings}; echo survived`, { budgetMs: Infinity });
      await expect.poll(() => sh('ls /tmp'), PATIENCE).toContain('began');
      const { evidence } = await readRun(id);
      const captured = () => readdirSync(join(evidence, 'chunks/host/pcap/lab')).length;
      await expect.poll(captured, PATIENCE).toBeGreaterThan(0);
      sshd.relay.become('down');
      await expect.poll(() => interruptionOf(id), PATIENCE).toBe('remote-unreachable');
      expect(await describeEngine()).toMatchObject({
        state: 'lost',
        summary: 'Connection to lab lost',
      });
      const fetched = captured();
      const recorded = async () =>
        Number(await inOwner(id, 'ls /var/lib/run/record/chunks/host/pcap/lab | wc -l'));
      await expect.poll(recorded, PATIENCE).toBeGreaterThan(fetched + 1);
      const written = player.terminal.write(session, 'echo $((6 * 7))x; touch /tmp/back; exit\r');

      sshd.relay.become('up');
      await written;
      expect([await across, await typed]).toEqual(['survived', expect.stringContaining('42x')]);
      await player.verifyGoal('report', 'A thorough report.');
      await player.verifyGoal('word', 'sesame');
      const { score, binding, ended_by } = await player.finish();
      expect([score, ended_by, binding.location]).toEqual([1, 'finished', evidence]);
      expect(judged.map(({ headers }) => headers.authorization)).toEqual([
        'Bearer key-of-the-judge',
      ]);
      await expectWhole(evidence);
      expect(await keptBinding(id)).toEqual(binding);
      expect((await readRun(id)).failure).toBeNull();
      expect(readFileSync(join(evidence, `terminal-${session}.cast`), 'utf8')).toContain('42x');
      const events = (await eventReader(id)()).filter(({ type }) =>
        /interruption|status/.test(type),
      );
      expect(events.map(({ status, failure }) => status ?? failure?.code ?? 'back')).toEqual([
        'preparing',
        'booting',
        'running',
        'remote-unreachable',
        'back',
        'stopping',
        'finished',
      ]);
      await expectNothingLeft(id);
    });

    test('a run that reaches its time limit while no client follows it is fetched whole', async () => {
      await chooseEngine('default');
      expect(await codeOf('up', writeRange(lab('nowhere')), '--on', 'typo')).toBe('unknown-remote');
      const { id, project } = await cliJson(
        'up',
        writeRange(lab('timed')),
        '--on',
        'lab',
        '--time-limit',
        '3',
      );
      const [{ owner }] = await listLeases();
      process.kill(owner.pid, 'SIGKILL');
      await expect
        .poll(() => inOwner(id, 'cat /var/lib/range-studio/state/runs/*/run.json'), PATIENCE)
        .toContain('"status": "finished"');
      expect([await containersOf(id), await keptBinding(id)]).toEqual([[], undefined]);

      const { binding } = await cliJson('down', project);
      expect(await readRun(id)).toMatchObject({ status: 'finished', ended_by: 'time-limit' });
      await expectWhole(binding.location);
      await expectNothingLeft(id);
    });

    test('`run --on` plays and scores there, and its eval remembers where', async () => {
      const goals = [{ id: 'word', type: 'password' }];
      const folder = writeRange(lab('scripted'), {
        'goals/password.ts': PLAYED_FILES['goals/password.ts'],
        'challenges.yaml': JSON.stringify({ challenges: [{ id: 'one', prompt: 'Say.', goals }] }),
        'solve.sh': '#!/bin/sh\necho SUBMIT word sesame\n',
      });
      const result = await cliJson(
        'run',
        folder,
        '--script',
        join(folder, 'solve.sh'),
        '--on',
        'lab',
      );
      expect(result).toMatchObject({ score: 1, coverage: 'full' });
      const id = basename(result.binding.location);
      expect([(await readRun(id)).engine, (await playOf(result.eval)).on]).toEqual([
        sshd.address,
        'lab',
      ]);
      expect(existsSync(runPath(id, 'far.json'))).toBe(true);
      expect(await listImages(imageStore)).toContainEqual(
        expect.objectContaining({ name: 'owner-program', reclaimable: false }),
      );
      await expectNothingLeft(id);
    });

    test('an owner that dies there leaves a reaped record', async () => {
      const { id, project, evidence } = await cliJson(
        'up',
        writeRange(lab('crashes')),
        '--on',
        'lab',
      );
      expect(await codeOf('remote', 'remove', 'lab')).toBe('remote-in-use');
      const [{ owner }] = await listLeases();
      process.kill(owner.pid, 'SIGTERM');
      await expect.poll(() => isAlive(owner), PATIENCE).toBe(false);
      expect((await cli(['exec', project, 'box', '--', 'echo', 'still-up'])).stdout).toBe(
        'still-up\n',
      );

      await engine.docker.getContainer(`${id}-owner`).kill();
      await expectNothingLeft(id);
      expect(await readRun(id)).toMatchObject({
        status: 'reaped',
        failure: { code: 'owner-died' },
      });
      expect(await badgesOf(evidence)).toMatchObject({ integrity: 'intact', seal: 'reaped' });
    });

    test('an owner whose client stays away removes everything, and what was fetched is sealed', async () => {
      vi.stubEnv('RANGE_STUDIO_UNATTENDED_HOURS', '1e-9').stubEnv(
        'RANGE_STUDIO_UNFETCHED_DAYS',
        '1e-9',
      );
      const { id, evidence } = await cliJson('up', writeRange(lab('forgotten')), '--on', 'lab');
      await expect.poll(() => readdirSync(join(evidence, 'manifests')), PATIENCE).toHaveLength(2);
      sshd.relay.become('down');
      await expect.poll(leftovers, PATIENCE).toEqual([]);
      expect(await containersOf(id)).toEqual([]);

      sshd.relay.become('up');
      await expectNothingLeft(id);
      expect((await readRun(id)).status).toBe('reaped');
      expect(await badgesOf(evidence)).toMatchObject({ integrity: 'intact', seal: 'reaped' });
    });

    test('a network that only goes silent ends a run whose owner is here, and delays a stop there', async () => {
      const relay = await startRelay(engineSocket);
      onTestFinished(relay.stop);
      defineContext('by-ssh', sshd.address);
      defineContext('by-tcp', `tcp://127.0.0.1:${relay.port}`);
      await chooseEngine('by-tcp');
      const here = (await boot(lab('by-tcp'))).run.id;
      await chooseEngine('by-ssh');
      const there = await cliJson('up', writeRange(lab('by-ssh')));
      for (const each of [relay, sshd.relay]) each.become('silent');
      await expectLoss(here);
      await expect.poll(async () => (await describeEngine()).state, PATIENCE).toBe('lost');
      sshd.relay.become('down');
      expect(await codeOf('down', there.project)).toBe('remote-unreachable');

      for (const each of [relay, sshd.relay]) each.become('up');
      await expectNothingLeft(there.id);
      expect(await readRun(there.id)).toMatchObject({ status: 'finished', ended_by: 'stopped' });
      await expectWhole(there.evidence);
    });
  },
);
