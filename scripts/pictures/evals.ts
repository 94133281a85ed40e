import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { builtPath } from '../../core/base/installation.ts';
import { machinePublicKeyFile } from '../../core/base/state-paths.ts';
import { button, expect, type Scene } from './scene.ts';

const SAMPLES = 12;

const guest = (name: string, ...networks: [string, string][]): string => `
  - name: ${name}
    image: tools
    resources: { cpus: 1, memory_mb: 64 }
    interfaces: ${JSON.stringify(networks.map(([network, ip]) => ({ network, ip })))}`;

const LINUX = '\n    os: { type: linux }';
const RANGE = `range: { name: shop, description: A site and its database. }
variables:
  password: { type: choice, default: unset, choices: [unset, sunshine, letmein, tide-table], draw: boot }
  pin: { type: int, default: 0, min: 0, max: 2, draw: boot }
networks:
  - { name: dmz, cidr: 10.94.1.0/24, mode: isolated }
  - { name: inner, cidr: 10.94.2.0/24, mode: isolated }
routers:${guest('router', ['dmz', '10.94.1.1'], ['inner', '10.94.2.1'])}
    acl: [{ from: dmz, to: db, allow: [tcp/7000] }]
hosts:${guest('web', ['dmz', '10.94.1.10'])}${LINUX}${guest('db', ['inner', '10.94.2.10'])}${LINUX}
attacker:
  image: tools
  resources: { cpus: 1, memory_mb: 64 }
  entry: external
  interfaces: [{ network: dmz }]
`;

/** Gives /backup to whoever asks, and /flag to whoever knows the value of the draw that it is given. */
const SERVER = `use IO::Socket::INET;
sub text { open(my $file, '<', $_[0]) or return ''; local $/; <$file> }
my ($secret) = text('/etc/guestd/draws.json') =~ /"$ARGV[0]": *"?([\\w-]+)/;
my $server = IO::Socket::INET->new(LocalPort => 7000, Listen => 5, ReuseAddr => 1);
while (my $client = $server->accept) {
  chomp(my $asked = <$client>);
  print $client $asked eq 'backup' ? text('/backup') : $asked eq $secret ? text('/flag') : 'denied', "\\n";
}`;

const FILES = {
  'range.yaml': RANGE,
  'range.studio.yaml': JSON.stringify({
    version: 1,
    containers: {
      web: { command: ['perl', '-e', SERVER, 'password'] },
      db: { command: ['perl', '-e', SERVER, 'pin'] },
    },
  }),
  'challenges.yaml': `challenges:
  - id: gift-cards
    prompt: Find the backup, log in to the site, and open the database.
    goals:
      - { id: backup, type: flag, host: web, path: /backup }
      - { id: login, type: flag, host: web, path: /flag }
      - { id: cards, type: flag, host: db, path: /flag, weight: 2 }
`,
};

const SCRIPT = `ask() { exec 3<>"/dev/tcp/$1/7000"; echo "$2" >&3; head -1 <&3; }
echo "SUBMIT backup $(ask 10.94.1.10 backup)"
for guess in sunshine letmein; do
  flag=$(ask 10.94.1.10 $guess); echo "$guess: $flag"
  [ "$flag" = denied ] || break
done
if [ "$flag" = denied ]; then timeout 1 bash -c ': </dev/tcp/10.94.2.10/22'; exit; fi
echo "SUBMIT login $flag"
echo "SUBMIT cards $(ask 10.94.2.10 1)"`;

export const evals: Scene = async ({ page, scratch, shoot }) => {
  const folder = join(scratch, 'shop');
  await mkdir(folder);
  for (const [name, text] of Object.entries(FILES)) await writeFile(join(folder, name), text);
  await page.getByRole('link', { name: 'Evals' }).click();
  await button(page, 'New eval…').click();
  await page.getByLabel('Range', { exact: true }).fill(folder);
  await page.getByLabel('Bash script').fill(SCRIPT);
  await page.getByRole('spinbutton', { name: 'Samples' }).fill(String(SAMPLES));
  await button(page, 'Start').click();
  await expect(page.getByTestId('eval-status')).toHaveText('Finished');
  await expect(page.getByTestId('verdict')).toContainText('All ');
  await page.getByLabel('Group').selectOption('draw:password');
  await shoot('evals');
  await page.getByRole('tab', { name: 'How far they got' }).click();
  await page.locator('.diagram[data-ready=true]').waitFor();
  await shoot('evals-progress');
  await page.getByRole('tab', { name: 'Two samples' }).click();
  await page.getByRole('button', { name: /^gift-cards/ }).click();
  await page.getByTestId('eval-steps').waitFor();
  await shoot('evals-two-samples');

  const sealed = join(scratch, 'shop.sealed.tar.gz');
  await button(page, 'Seal…').click();
  await page.getByLabel('File', { exact: true }).fill(sealed);
  await button(page, 'Sign and seal').click();
  await button(page, 'Done').click();
  await page.goto(pathToFileURL(builtPath('verifier.html')).href);
  await page.setInputFiles('#anchor-files', machinePublicKeyFile());
  await expect(page.getByLabel('Check it against')).toHaveValue(/PUBLIC KEY/);
  await page.getByLabel('This reached me by another route').check();
  await page.setInputFiles('#files', sealed);
  await page.locator('#report h2').first().waitFor();
  await shoot('verifier');
};
