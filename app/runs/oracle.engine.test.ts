import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { OUTPUT_LIMIT_BYTES } from '../../core/channel/channel.ts';
import { findImage } from '../../core/runtime/images/resolve.ts';
import { boot, cli, engine, home, host, lab } from '../testing/harness.ts';
import { ask } from '../testing/outside.ts';

function streamOf(location, name) {
  const folder = join(location, 'chunks', 'driver', name);
  return readdirSync(folder)
    .sort()
    .map((chunk) => readFileSync(join(folder, chunk), 'utf8'))
    .join('');
}

test('commands run as asked, with exact bytes, statuses, users and budgets', async () => {
  const { oracle, sh } = await boot(lab('commands'));
  const bytes = randomBytes(300_000);
  const echoed = await oracle.exec('box', ['sh', '-c', 'cat; printf warning >&2; exit 3'], {
    input: bytes,
  });
  expect([echoed.rc, echoed.stdout.equals(bytes), String(echoed.stderr)]).toEqual([
    3,
    true,
    'warning',
  ]);

  const awkward = ['', '$(id)', "it's", 'a\nb', '*', '-n'];
  expect(String((await oracle.exec('box', ['printf', '[%s]', ...awkward])).stdout)).toBe(
    awkward.map((text) => `[${text}]`).join(''),
  );
  const who = await oracle.exec('box', ['sh', '-c', 'echo $(id -un) $PWD $NOTE'], {
    user: 'nobody',
    cwd: '/tmp',
    env: { NOTE: 'hi' },
  });
  expect(String(who.stdout)).toBe('nobody /tmp hi\n');
  expect(await sh('box', 'true')).toBe('');
  expect(String((await oracle.exec('box', ['ls', '--version'])).stdout)).toContain('GNU coreutils');
  expect((await oracle.exec('box', ['no-such-program'])).rc).toBe(127);
  await expect(oracle.exec('box', ['id'], { user: 'zed' })).rejects.toMatchObject({
    code: 'unknown-user',
  });
  await expect(oracle.exec('nope', ['id'])).rejects.toMatchObject({
    code: 'unknown-guest',
    hint: 'Use one of: box, attacker.',
  });

  const sleepers = () =>
    sh('box', 'busybox ps -o stat,args | grep -c "^S *[a-z/]*sleep 7[0-9][0-9]$"');
  expect(
    await oracle.exec('box', ['sh', '-c', 'trap "" TERM; sleep 701 & sleep 702'], {
      budgetMs: 300,
    }),
  ).toMatchObject({ rc: 124, timedOut: true });
  expect(await oracle.exec('box', ['sh', '-c', 'exit 124'])).toMatchObject({
    rc: 124,
    timedOut: false,
  });
  await sh('box', 'sleep 703 &');
  await expect.poll(sleepers).toBe('0');
  const cancel = new AbortController();
  const abandoned = oracle.exec('box', ['sleep', '704'], { signal: cancel.signal });
  await expect.poll(sleepers, { timeout: 20_000 }).toBe('1');
  cancel.abort();
  await expect(abandoned).rejects.toThrow();
  await expect.poll(sleepers, { timeout: 20_000 }).toBe('0');

  const flood = await oracle.exec('box', [
    'head',
    '-c',
    String(OUTPUT_LIMIT_BYTES + 1),
    '/dev/zero',
  ]);
  expect([flood.stdout.length, flood.stdoutTruncated, flood.stderrTruncated]).toEqual([
    OUTPUT_LIMIT_BYTES,
    true,
    false,
  ]);
});

test('files go in and out whole, with no network, and each use is in the record', async () => {
  const { oracle, sh, job } = await boot(lab('files'));
  await sh('box', 'ip link set eth0 down');
  const bytes = randomBytes(2_000_000);
  const path = "/srv/new folder/it's.bin";
  await oracle.writeFile('box', path, bytes, { mode: '600' });
  await oracle.writeFile('box', '/dev/shm/empty', '');
  expect((await oracle.readFile('box', path)).equals(bytes)).toBe(true);
  expect(await sh('box', 'stat -c "%a %s" /srv/*/* /dev/shm/empty')).toBe('600 2000000\n644 0');
  await expect(oracle.readFile('box', path, { user: 'nobody' })).rejects.toThrow(
    'Permission denied',
  );
  await expect(oracle.writeFile('box', '/dev/full', 'x')).rejects.toThrow('No space left');
  await expect(oracle.readFile('box', '/absent')).rejects.toMatchObject({
    code: 'guest-file-read-failed',
  });
  await expect(oracle.writeFile('box', '/.range-studio/busybox', 'x')).rejects.toThrow('Read-only');
  await expect(oracle.readFile('box', '/dev/zero')).rejects.toMatchObject({
    code: 'file-too-large',
  });

  const { location } = await job.stop();
  const lines = streamOf(location, 'oracle')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.slice(0, 4)).toMatchObject([
    { event: 'attach', pid: process.pid },
    { event: 'exec-start', guest: 'box', argv: ['sh', '-c', 'ip link set eth0 down'] },
    { event: 'exec', rc: 0 },
    { event: 'write', path, size: bytes.length },
  ]);
});

test('`exec` and `shell` pass everything through, and the shell is recorded', async () => {
  const { run, job } = await boot(lab('verbs'));
  const passed = await cli(
    ['exec', '-i', run.project, 'box', '--', 'sh', '-c', 'cat; echo "$0" >&2; exit 9', '--user'],
    { input: 'typed' },
  );
  expect(passed).toMatchObject({ status: 9, stdout: 'typed', stderr: '--user\n' });
  const cast = join(home, 'shell.cast');
  const shell = await cli(['shell', run.project, '--cast', cast], {
    input: 'echo "$(hostname) $((6 * 7)) ünï"',
  });
  expect(shell).toMatchObject({ status: 0, stdout: expect.stringContaining('attacker 42 ünï') });
  expect(readFileSync(cast, 'utf8')).toMatch(/^\{"version":2.*attacker 42/s);

  const { held } = job;
  const session = await held.openTerminal({ guest: 'box', cols: 80, rows: 24 });
  await held.terminals.resize(session, { cols: 123, rows: 45 });
  held.terminals.write(session, 'stty size; exit\n');
  expect((await Array.fromAsync(held.terminals.output(session))).join('')).toContain('45 123');
  expect(streamOf((await job.stop()).location, 'terminal/operator')).toBe(shell.stdout);
});

test('an image with no shell and no root user keeps its own entrypoint', async () => {
  const { docker } = engine;
  const donor = await docker.createContainer({
    Image: (await findImage(engine, 'tools')).id,
    NetworkDisabled: true,
  });
  const tag = `bare-${randomBytes(4).toString('hex')}`;
  const changes = [
    'USER 4321',
    'ENTRYPOINT ["/busybox", "nc"]',
    'CMD ["-ll", "-p", "7000", "-e", "/busybox", "id", "-u"]',
  ];
  await (
    await docker.importImage(await donor.getArchive({ path: '/gate/busybox' }), {
      repo: tag,
      changes,
    })
  ).toArray();
  await donor.remove();
  onTestFinished(() =>
    docker
      .getImage(tag)
      .remove()
      .then(() => {}),
  );

  const { sh, oracle } = await boot(lab('bare', { hosts: [host('box', 'lab', { image: tag })] }));
  await expect.poll(() => sh('attacker', ask('10.9.0.10', 7000)), { timeout: 20_000 }).toBe('4321');
  expect(String(await oracle.readFile('box', '/etc/hosts'))).toContain('10.9.0.10 box');
});
