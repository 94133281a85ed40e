import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Job } from '../../core/run/job.ts';
import { findImage } from '../../core/runtime/docker/images/find-image.ts';
import { ask } from '../../core/runtime/docker/testing/outside.ts';
import { channelContract } from '../testing/channel-contract.ts';
import { boot, cli, engine, home, host, lab, writeRange } from '../testing/harness.ts';
import { linesOf, textOf } from '../testing/records.ts';
import { rangeOracle } from './oracle.ts';
import { ownJob } from './owner.ts';

describe('a container guest', () => {
  let job: Job;
  beforeAll(async () => {
    job = await ownJob({ path: writeRange(lab('contract')), mode: 'run' });
    expect((await job.settled).run.failure).toBeNull();
    return () => job.stop();
  });
  channelContract(() => job);

  // The attacker has no init, so no process is born there but those of the commands.
  async function inAttacker(script: string, options = {}) {
    const oracle = await rangeOracle(job.summary.project);
    const { rc, stdout, stderr } = await oracle.exec('attacker', ['sh', '-c', script], options);
    return { rc, out: String(stdout), err: String(stderr) };
  }

  test('commands share a shell, and nothing else', async () => {
    const first = await inAttacker('echo $PPID; printf "€\\036" >&2; exit 7', {
      cwd: '/tmp',
      env: { NOTE: "it's €" },
      budgetMs: 2000,
    });
    expect([first.rc, first.err]).toEqual([7, '€\x1e']);
    // Longer than the first one's budget, which must have ended with it.
    expect((await inAttacker('sleep 2.2; echo $PWD [$NOTE] $PPID')).out).toBe(
      `/root [] ${first.out}`,
    );
    expect(await inAttacker('true', { cwd: '/absent' })).toMatchObject({ rc: 125 });
    expect((await inAttacker('printenv NOTE', { env: { NOTE: "it's €" } })).out).toBe("it's €\n");
  });

  test('a program left behind cannot write into a later command, nor a dead shell fail one', async () => {
    const talker =
      'until [ -e /tmp/go ]; do sleep 0.05; done; trap "" PIPE; echo late; touch /tmp/said';
    const left = await inAttacker(`echo $PPID; setsid sh -c '${talker}' & exit 4`);
    expect(left.rc).toBe(4);
    const wait = 'touch /tmp/go; until [ -e /tmp/said ]; do sleep 0.05; done; echo $PPID';
    const later = await inAttacker(wait);
    expect(later.out).toMatch(/^\d+\n$/);
    expect(later.out).not.toBe(left.out);

    const shell = (await inAttacker('echo $PPID')).out.trim();
    await inAttacker(`kill -9 ${shell}`, { input: Buffer.alloc(0) });
    expect(await inAttacker('echo once >>/tmp/ran; cat /tmp/ran')).toMatchObject({ out: 'once\n' });
    expect(await inAttacker('kill -9 $PPID')).toMatchObject({ rc: 137 });
  });
});

test('each use of the oracle, and each shell, is in the record', async () => {
  const { oracle, sh, run, job } = await boot(lab('recorded'));
  await sh('box', 'true');
  await oracle.writeFile('box', '/srv/note', 'four');
  const cast = join(home, 'shell.cast');
  const shell = await cli(['shell', run.project, '--cast', cast], {
    input: 'echo "$(hostname) $((6 * 7)) ünï"',
  });
  expect(shell).toMatchObject({ status: 0, stdout: expect.stringContaining('attacker 42 ünï') });
  expect(readFileSync(cast, 'utf8')).toMatch(/^\{"version":2.*attacker 42/s);

  const { location } = await job.stop();
  expect(textOf(location, 'terminal/operator')).toBe(shell.stdout);
  expect(linesOf(location, 'oracle').slice(0, 4)).toMatchObject([
    { event: 'attach', pid: process.pid },
    { event: 'exec-start', guest: 'box', argv: ['sh', '-c', 'true'] },
    { event: 'exec', rc: 0 },
    { event: 'write', path: '/srv/note', size: 4 },
  ]);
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
  await expect.poll(() => sh('attacker', ask('10.9.0.10', 7000))).toBe('4321');
  expect(String(await oracle.readFile('box', '/etc/hosts'))).toContain('10.9.0.10 box');
});
