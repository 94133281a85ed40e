// A clone is also an ordinary run. However it is stopped, started or killed, its journal tells.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRouterClient } from '@orpc/server';
import { beforeAll, expect, test } from 'vitest';
import { claimApproval, requestId } from '../../core/engagement/approvals.ts';
import { requireEngagement } from '../../core/engagement/store.ts';
import { entryRows } from '../../core/format/journal/describe.ts';
import { findImage } from '../../core/runtime/docker/images/find-image.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { router } from '../api/router.ts';
import { cli, cliJson, engine, home, leftovers, startCli, tiny } from '../testing/harness.ts';

const api = createRouterClient(router, { context: { host: { shell: 'browser' } } });
const IMAGE = `clone-base-${process.pid}`;
const inBox = (script: string) => ['exec', 'job', 'box', '--', 'sh', '-c', script];
const entries = async () => (await requireEngagement('job')).journal.entries();
const lastRows = async (count: number) =>
  entryRows(await entries())
    .slice(-count)
    .map(({ label, text, outcome }) => `${label}: ${text}: ${outcome}`);

async function startWithFile(name: string) {
  await cliJson('clone', 'start', 'job');
  expect((await cli(inBox(`mkdir evidence; echo found >evidence/${name}`))).status).toBe(0);
  return (await api.runs.list()).find(({ status }) => status === 'running');
}

beforeAll(async () => {
  const tools = engine.docker.getImage((await findImage(engine, tiny.image)).id);
  await tools.tag({ repo: IMAGE });
  mkdirSync(join(home, 'profiles'));
  const files = {
    'profiles/tiny.json': { ...tiny, image: IMAGE },
    'job.herdr.json': {
      agents: [{ name: 'recon', kind: 'mcp', clone: 'box' }],
      tiered: ['^reboot'],
    },
    'job.json': {
      id: 'job',
      label: 'A job',
      operator: 'us',
      authorization: 'ticket 7',
      ranges: [{ profile: 'tiny', count: 1, prefix: 'box' }],
    },
  };
  for (const [name, value] of Object.entries(files))
    writeFileSync(join(home, name), JSON.stringify(value));
  await cliJson('engagement', 'define', join(home, 'job.json'));
  await cliJson('engagement', 'provision', 'job');
  return () => engine.docker.getImage(IMAGE).remove();
});

test('a killed exec is in the journal, Stop collects first, and Run again is refused', async () => {
  const { id, path } = await startWithFile('first.txt');
  const doomed = startCli(inBox('echo under way >&2; sleep 600'));
  await doomed.reaches(/under way/);
  doomed.child.kill('SIGKILL');
  await doomed.done;
  expect(await lastRows(1)).toEqual([
    "exec_start: sh -c 'echo under way >&2; sleep 600': no result",
  ]);

  expect((await api.runs.stop({ id })).binding?.seals).toBeDefined();
  expect(await lastRows(3)).toEqual([
    'file: first.txt: 6 B',
    'collect: 1 new, 0 unchanged: ',
    'stop: its own record was sealed: ',
  ]);
  await expect(api.runs.start({ path, mode: 'run' })).rejects.toMatchObject({
    data: { code: 'engagement-clone' },
  });
  expect(await leftovers()).toEqual([]);
});

test('a clone keeps its image when the name comes to mean another, and `down` collects', async () => {
  await engine.docker.getImage((await findImage(engine, 'debian')).id).tag({ repo: IMAGE });
  await startWithFile('second.txt');
  expect((await cli(inBox('test -e /gate/busybox && test ! -e /sbin/init'))).status).toBe(0);
  const deep = `evidence/${'deep/'.repeat(210)}`;
  await cli(inBox(`mkdir -p ${deep}; echo found >${deep}file`));
  expect((await cli(['clone', 'stop', 'job', 'box'])).stderr).toContain('collect-failed');
  await cli(inBox(`mv ${deep}file evidence/third.txt`));
  await cliJson('restart', 'job__box', 'clone');
  expect((await entries()).at(-1)).toMatchObject({ clone: 'box', data: { event: 'restart' } });
  await cliJson('down', '--all');
  expect((await lastRows(3))[0]).toBe('file: third.txt: 6 B');
});

test('a clone that died is not called collected, and grants end with the clones', async () => {
  await cliJson('clone', 'start', 'job');
  const { journal } = await requireEngagement('job');
  await claimApproval(journal, 'box', 'reboot');
  await cliJson('engagement', 'approve', 'job', requestId('box', 'reboot'));
  const [{ owner }] = await listLeases();
  process.kill(owner.pid, 'SIGKILL');
  await expect.poll(async () => (await listLeases())[0]?.abandoned).toBe(true);

  await cliJson('clone', 'start', 'job');
  expect(await cliJson('engagement', 'teardown', 'job')).toEqual({
    removed: ['box'],
    collected_first: false,
    uncollected: ['box'],
  });
  expect(await lastRows(6)).toEqual([
    'stop: it ended by itself; its own record was sealed: not collected',
    expect.stringMatching(/^start/),
    'collect: 0 new, 0 unchanged: ',
    'stop: its own record was sealed: ',
    'approval: reboot: expired',
    'teardown: box; files of box were not collected: not collected',
  ]);
  expect(await claimApproval(journal, 'box', 'reboot')).toBe(false);
});
