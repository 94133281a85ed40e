import { expect, test } from 'vitest';
import { cli, cliJson, host, lab, recipe, writeRange } from '../../app/testing/harness.ts';

const debian = { image: 'debian', resources: { cpus: 1, memory_mb: 128 } };

test('a unit that fails is shown with its log at once, and exec reaches the kept build by name', async () => {
  // On a quick machine the unit is written in the very second of the boot.
  const unit = `printf '[Service]\\nExecStart=/opt/absent\\n' >/etc/systemd/system/shop.service; touch -r /etc/hostname /etc/systemd/system/shop.service; systemctl start shop`;
  const box = host('box', 'lab', {
    ...debian,
    services: [{ name: 'http', port: 8080 }],
    provisioning: [{ recipe: 'shop' }],
  });
  const folder = writeRange(
    lab('failing-unit', { hosts: [box] }),
    recipe('shop', `"$IR_EXEC" -- sh -c "${unit}"`),
  );
  // Only finding the unit can end this wait in time.
  const { status, stderr } = await cli(['build', folder, '--keep'], {
    env: { RANGE_STUDIO_VERIFY_WAIT_S: '3600' },
  });
  expect(status).not.toBe(0);
  expect(stderr).toContain('shop.service failed with status 203/EXEC');
  expect(stderr).toContain('/opt/absent');
  expect((await cli(['exec', 'failing-unit', 'box', '--', 'hostname'])).stdout).toBe('box\n');
  await cli(['down', '--all']);
});

test('users and data are verified', async () => {
  const box = host('box', 'lab', {
    ...debian,
    users: [
      { name: 'ann', password: "it's right", groups: ['staff'] },
      { name: 'ann', password: 'wrong' },
      { name: 'ann', groups: ['sudo'] },
      { name: 'bob' },
    ],
    data: [{ path: '/etc/passwd' }, { path: '/root/flag' }, { path: '/absent' }],
    provisioning: [
      { recipe: 'account', vars: { user: 'ann', password: "it's right", groups: 'staff' } },
    ],
  });
  const challenges =
    'challenges: [{ id: a, prompt: b, goals: [{ id: c, type: flag, host: box, path: /root/flag }] }]';
  const { stderr } = await cli([
    'build',
    writeRange(lab('declared', { hosts: [box] }), { 'challenges.yaml': challenges }),
  ]);
  expect(stderr).toContain('[user-not-verified]');
  expect(
    [...stderr.matchAll(/ (?:user|data) box\/\S+ +\((.*)\)/g)].map(([, observed]) => observed),
  ).toEqual([
    'in ann staff, and the password is right',
    'it has another password, or none',
    'it is not in sudo',
    'there is no such account',
    expect.stringMatching(/^\d+ bytes$/),
    'a goal plants it in each run',
    'it does not exist',
  ]);
});

test("a recipe waits for another guest's, the two rebuild together, and a script plants a secret", async () => {
  const spec = (note: string) =>
    lab('ordered', {
      hosts: [
        host('late', 'lab', { provisioning: [{ recipe: 'second', vars: { note } }] }),
        host('early', 'lab', { provisioning: [{ recipe: 'first' }] }),
      ],
      attacker: { entry: 'assumed-breach', host: 'early' },
    });
  const files = {
    ...recipe('first', 'sleep 0.5; touch "$RANGE_STUDIO_HOME/$IR_BUILD_SECRET"'),
    ...recipe('second', 'test -e "$RANGE_STUDIO_HOME/$IR_BUILD_SECRET"'),
    'recipes/second/recipe.yaml':
      '{ name: second, version: "1", entrypoint: run.sh, after: [first], inputs: { note: } }',
    'challenges.yaml':
      'challenges: [{ id: a, prompt: b, goals: [{ id: row, type: flag, host: early, path: /table }] }]',
    'plants/row.sh': 'echo "token,$(cat)" >"$1.csv"',
    'checks/a/reference.sh': 'test ! -e /table && echo "SUBMIT row $(cut -d, -f2 /table.csv)"',
    'checks/a/insufficient.sh': 'echo "SUBMIT row $(cat /table.csv)"',
    'checks/a/forged.sh': 'echo SUBMIT row 0',
  };
  const folder = writeRange(spec('one'), files);
  expect((await cliJson('build', folder)).proof.status).toBe('proven');
  writeRange(spec('two'), { 'plants/row.sh': 'echo "no room for $(cat)" >&2; exit 3' }, folder);
  const { stderr } = await cli(['build', folder]);
  expect(stderr).toContain('rebuilt_guests=2');
  expect(stderr).toContain('plants/row.sh exited with status 3');
});
