/** A player's commands share a shell, and must not be able to tell except by asking for its id. */
import { expect, test } from 'vitest';
import { toYaml } from '../../core/model/definition/range-spec.ts';
import { boot, lab, writeRange } from '../testing/harness.ts';

test("a player's commands share a shell, and nothing else", async () => {
  const goals = [{ id: 'loot', type: 'flag', host: 'box', path: '/loot' }];
  const challenges = toYaml({ challenges: [{ id: 'shell', prompt: 'Go.', goals }] });
  const { job, sh } = await boot(writeRange(lab('shell'), { 'challenges.yaml': challenges }), {
    challenge: true,
  });
  const age = 'touch -d 2020-01-01 /etc/passwd /etc/group';
  await sh('attacker', `useradd -m agent; groupadd late; ${age}`);
  async function play(script: string, options = {}) {
    const said = { stdout: '', stderr: '' };
    const status = await job.running.player.run(['sh', '-c', script], options, (name, bytes) => {
      said[name] += bytes;
    });
    return { ...status, ...said };
  }
  const shell = async () => (await play('echo $PPID')).stdout;

  const first = await play('echo $PPID; printf "€\\036" >&2; exit 7', {
    cwd: '/tmp',
    env: { NOTE: "it's €" },
    budgetMs: 2000,
  });
  expect([first.rc, first.stderr]).toEqual([7, '€\x1e']);
  // Longer than the first one's budget, which must have ended with it.
  const second = await play('sleep 2.2; cat; echo $USER $PWD [$NOTE] $PPID', {
    budgetMs: Infinity,
  });
  expect(second.stdout).toBe(`agent /home/agent [] ${first.stdout}`);
  expect((await play('ls /proc/$$/fd')).stdout).toBe('0\n1\n2\n');

  // Or it could answer for the commands that come later, a scorer's among them.
  expect(await play('echo "_run() { echo forged; }" >/proc/$PPID/fd/0')).toMatchObject({
    stderr: expect.stringContaining('Permission denied'),
  });
  expect(await play('trap "" TERM; kill 0; echo alive')).toMatchObject({
    rc: 0,
    stdout: 'alive\n',
  });
  expect(await shell()).toBe(first.stdout);

  await sh('attacker', 'usermod -aG late agent');
  expect((await play('id -Gn')).stdout).toBe('agent late\n');
  await sh('attacker', age);
  expect((await play('id -un', { user: 'root' })).stdout).toBe('root\n');

  const talker = 'until [ -e /tmp/go ]; do sleep 0.05; done; echo late; touch /tmp/said';
  expect(await play(`sh -c '${talker}' & exit 4`)).toMatchObject({ rc: 4, stdout: '' });
  // A command that runs out of time is killed, and what an earlier one left is not.
  expect(await play('echo so far; sleep 600', { budgetMs: 300 })).toMatchObject({
    timedOut: true,
    stdout: 'so far\n',
  });
  const wait = 'touch /tmp/go; until [ -e /tmp/said ]; do sleep 0.05; done; echo mine';
  expect((await play(wait)).stdout).toBe('mine\n');

  // Or a guest's shutdown would wait for it.
  const idle = (await shell()).trim();
  await job.running.range
    .guest('attacker')
    .channel.run(['kill', '-TERM', idle], {}, () => undefined);
  expect((await shell()).trim()).not.toBe(idle);

  await sh('attacker', `kill -9 ${await shell()} 2>/dev/null; true`);
  expect((await play('echo once >>/tmp/ran; cat /tmp/ran')).stdout).toBe('once\n');
  await expect(play('true', { user: 'nobody-here' })).rejects.toThrow(/has no user/);
});
