import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { boot, host, lab, writeRange } from '../app/testing/harness.ts';
import { shippedPath } from '../core/base/installation.ts';
import { listRecipes } from '../core/build/recipe-library.ts';

const PATIENT = { timeout: 60_000, interval: 500 };
const bootExample = (name) => boot(shippedPath('examples', name), { buildFirst: true });
const ssh = (password, target) =>
  `sshpass -p ${password} ssh -qo StrictHostKeyChecking=no ${target}`;

test('the examples and the steps use every shipped recipe', async () => {
  const users = [
    shippedPath('examples', '*', 'range.yaml'),
    shippedPath('recipes', 'steps', '*', 'step.yaml'),
  ];
  const texts = globSync(users).map((file) => readFileSync(file, 'utf8'));
  const used = new Set([...texts.join('').matchAll(/recipe: ([\w-]+)/g)].map(([, name]) => name));
  expect((await listRecipes('/nowhere')).map(({ name }) => name)).toEqual([...used].sort());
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
  expect(await sh('portal', "bash -c 'head -n 1 </dev/tcp/10.60.20.30/22'")).toContain('OpenSSH');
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

test('the attack box has working tools for its user, Python, and no listener', async () => {
  const attacker = { entry: 'external', interfaces: [{ network: 'lab' }] };
  const { oracle, sh } = await boot(lab('tools-at-hand', { attacker }));
  const tries = {
    'python3 -c "import requests, yaml; print(6 * 7)"': '42',
    'hydra -h': 'Hydra v',
    john: 'John the Ripper',
    'sqlmap --version': '#stable',
    'gobuster help': 'Usage:',
    'ffuf -V': 'ffuf version',
    'smbclient -V': 'Version 4',
    'atexec.py -h': 'usage: atexec.py',
    'impacket-secretsdump -h': '-just-dc',
    'cat /usr/share/wordlists/john.lst': 'password1',
    'cat /usr/share/wordlists/dirb/common.txt': 'robots.txt',
  };
  for (const [command, words] of Object.entries(tries)) {
    const argv = ['sh', '-c', `${command} 2>&1`];
    const { stdout } = await oracle.exec('attacker', argv, { user: 'agent' });
    expect(stdout.toString(), command).toContain(words);
  }
  expect(await sh('attacker', 'ss -Hltun; systemctl is-system-running --wait')).toBe('running');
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
