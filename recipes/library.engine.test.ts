import { execFileSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { boot, cli, cliJson, host, lab, writeRange } from '../app/testing/harness.ts';
import { listRecipes } from '../core/build/recipe-library.ts';
import { shippedPath } from '../core/installation.ts';
import { listRuns } from '../core/runtime/run-store.ts';

const PATIENT = { timeout: 60_000, interval: 500 };
const bootExample = (name) => boot(shippedPath('examples', name), { buildFirst: true });
const ssh = (password, target) =>
  `sshpass -p ${password} ssh -qo StrictHostKeyChecking=no ${target}`;

test('the examples below use every shipped recipe', async () => {
  const texts = globSync(shippedPath('examples', '*', 'range.yaml')).map((file) =>
    readFileSync(file, 'utf8'),
  );
  const used = new Set([...texts.join('').matchAll(/recipe: ([\w-]+)/g)].map(([, name]) => name));
  expect((await listRecipes('/nowhere')).map(({ name }) => name)).toEqual([...used].sort());
});

test('dmz-pivot: refused until built, then the demo ends on a verdict, and tshark finds its traffic', async () => {
  const example = shippedPath('examples', 'dmz-pivot');
  for (const verb of ['plan', 'up'])
    expect((await cli([verb, example, '--json'])).json.code).toBe('range-not-built');
  const demo = await cli(['demo']);
  expect(demo.status, demo.stderr).toBe(0);
  expect(demo.stdout).toMatch(
    /5432 port .* succeeded.*port 22 .* timed out.*Coastal Birds.*intact.*complete.*anchored/s,
  );
  const { guests } = await cliJson('plan', example);
  expect(guests.find(({ name }) => name === 'web').interfaces).toMatchObject([
    { network: 'dmz', ip: '10.80.10.10', mac: '52:54:00:31:25:ae' },
  ]);

  const [{ evidence }] = await listRuns();
  const handshakes = (segment) => {
    const merged = execFileSync('mergecap', [
      '-w',
      '-',
      ...globSync(join(evidence, 'chunks/host/pcap', segment, '*.bin')),
    ]);
    const fields = ['ip.src', 'ip.dst', 'tcp.srcport', 'tcp.dstport', 'tcp.flags.ack'].flatMap(
      (field) => ['-e', field],
    );
    const options = { input: merged, encoding: 'utf8', stdio: 'pipe' };
    return execFileSync(
      'sh',
      [
        '-c',
        'cat | tshark "$@"',
        'sh',
        '-nr',
        '-',
        '-Y',
        'tcp.flags.syn == 1',
        '-T',
        'fields',
        ...fields,
      ],
      options,
    );
  };
  const [dmz, internal] = [handshakes('dmz'), handshakes('internal')];
  for (const seen of [dmz, internal])
    expect(seen).toMatch(/^10.80.20.10\t10.80.10.2\t5432\t\d+\t(1|True)$/m);
  expect(dmz).toMatch(/^10.80.10.2\t10.80.20.10\t\d+\t22\t/m);
  expect(internal).not.toMatch(/\t22\t/);
});

test('enterprise: each step of its chain works, and no step can be skipped', async () => {
  const { sh } = await bootExample('enterprise');
  expect(
    await sh('attacker', 'rsync www.northgate.example::site/deploy.sh . && cat deploy.sh'),
  ).toContain('paper-lantern-9');
  const portal = ssh('paper-lantern-9', 'publisher@www.northgate.example');
  expect(
    await sh('attacker', `${portal} redis-cli -h cache.northgate.example get saved-login`),
  ).toContain('amber-ledger-31');
  expect(await sh('portal', 'nc -w 2 10.60.20.30 22 </dev/null')).toContain('OpenSSH');
  expect(
    await sh(
      'desk',
      `id -Gn clerk; su - clerk -c "psql -h 10.60.30.10 -U payroll -Atc 'select max(salary) from grades'"`,
    ),
  ).toBe('clerk finance\n118000');
  const shortcuts = [
    sh('attacker', 'nc -zw 2 10.60.20.20 6379 || echo closed'),
    sh('cache', 'nc -zw 2 10.60.30.10 5432 || echo closed'),
  ];
  expect(await Promise.all(shortcuts)).toEqual(['closed', 'closed']);
  await expect
    .poll(() => sh('portal', 'cat /var/log/nginx/access.log'), PATIENT)
    .toMatch(/^10\.60\.20\.30 .*curl/m);
});

test('watched-office: the monitor sees routine activity and the attack', async () => {
  const { sh } = await bootExample('watched-office');
  expect(await sh('workstation', 'curl -s 10.70.10.10/notes/')).toContain('new-accounts.txt');
  expect(
    await sh(
      'workstation',
      `${ssh('welcome', 'helpdesk@10.70.10.10')} sudo cat /root/reorganisation.txt`,
    ),
  ).toContain('north depot');
  const collected = () => sh('monitor', 'cat /var/log/collected.log');
  await expect
    .poll(collected, PATIENT)
    .toMatch(/Accepted password for helpdesk.*COMMAND=\/usr\/bin\/cat/s);
  await expect.poll(collected, PATIENT).toContain('front page answered 200');
});

test('values that look like shell, SQL or markup stay text', async () => {
  const value = `a'b"c $(touch /ran) \`touch /ran\` \\ <i>; --`;
  const provisioning = [
    { recipe: 'account', vars: { user: 'tester', password: value, authorized_key: value } },
    { recipe: 'file', vars: { file: `/srv/${value.replaceAll('/', '')}`, content: value } },
    { recipe: 'nginx', vars: { title: value, port: 8080 } },
    { recipe: 'redis', vars: { password: value } },
    {
      recipe: 'postgresql',
      vars: { database: 'odd name', user: `o'dd`, password: value, port: 5544 },
    },
  ];
  const box = host('box', 'lab', {
    image: 'debian-server',
    resources: { cpus: 1, memory_mb: 512 },
    provisioning,
  });
  const { oracle } = await boot(writeRange(lab('awkward', { hosts: [box] })), { buildFirst: true });
  const script = `cat /srv/*; echo; cat ~tester/.ssh/authorized_keys; ls /ran; curl -s 127.0.0.1:8080 | grep -o '&lt;i&gt;' | uniq
    redis-cli ping; psql -h 10.9.0.10 -p 5544 -U "o'dd" -Atc 'select current_database()' 'odd name'`;
  const { stdout } = await oracle.exec('box', ['sh', '-c', script], {
    env: { PGPASSWORD: value, REDISCLI_AUTH: value },
  });
  expect(String(stdout).trim().split('\n')).toEqual([
    value,
    value,
    '&lt;i&gt;',
    'PONG',
    'odd name',
  ]);
});
