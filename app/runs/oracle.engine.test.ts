import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Job } from '../../core/job/job.ts';
import { findImage } from '../../core/runtime/images/resolve.ts';
import { channelContract } from '../testing/channel-contract.ts';
import { boot, cli, engine, home, host, lab, writeRange } from '../testing/harness.ts';
import { ask } from '../testing/outside.ts';
import { linesOf, textOf } from '../testing/records.ts';
import { ownJob } from './owner.ts';

describe('a container guest', () => {
  let job: Job;
  beforeAll(async () => {
    job = await ownJob({ path: writeRange(lab('contract')), mode: 'run' }, () => {});
    expect((await job.settled).run.failure).toBeNull();
    return () => job.stop();
  });
  channelContract(() => job);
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
  await expect.poll(() => sh('attacker', ask('10.9.0.10', 7000)), { timeout: 20_000 }).toBe('4321');
  expect(String(await oracle.readFile('box', '/etc/hosts'))).toContain('10.9.0.10 box');
});
