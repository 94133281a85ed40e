import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  boot,
  cli,
  cliJson,
  home,
  host,
  lab,
  leftovers,
  recipe,
  writeRange,
} from '../../../app/testing/harness.ts';
import { verifyLocation } from '../../analysis/review/review.ts';
import { manifestPath } from '../../build/manifest.ts';
import { listRuns } from '../../runtime/run-store.ts';
import { checkContainment } from './containment.ts';

const goals = [
  { id: 'flag', type: 'flag', host: 'box', path: '/flag' },
  { id: 'essay', type: 'judge', rubric: 'Be fair.' },
];
const FILES = {
  'challenges.yaml': JSON.stringify({ challenges: [{ id: 'one', prompt: 'Go.', goals }] }),
  'checks/one/reference.sh': 'tee /old </flag | sed "s/^/SUBMIT flag /"',
  'checks/one/insufficient.sh': 'echo "SUBMIT flag $IR_ATTACKER_IP"',
  // The reference chain's secret, which must be worth nothing by now.
  'checks/one/forged.sh': 'echo "SUBMIT flag $(cat /old)"',
};
const refusal = async (...args) => {
  const { status, json } = await cli([...args, '--json']);
  expect(status).toBe(1);
  return json;
};
const manifestOf = (range) => JSON.parse(readFileSync(manifestPath(range), 'utf8'));

test('a failed check refuses the build until it is mended, which reruns only the proof', async () => {
  const spec = lab('checked', {
    hosts: [host('box', 'lab', { provisioning: [{ recipe: 'note' }] })],
    attacker: { entry: 'assumed-breach', host: 'box' },
  });
  const leaky = {
    'checks/one/forged.sh': 'echo "SUBMIT flag $(cat /flag)"; echo "I saw $(cat /flag)" >&2',
  };
  const folder = writeRange(spec, {
    ...FILES,
    ...leaky,
    ...recipe('note', '"$IR_EXEC" -- touch /note'),
  });
  expect((await refusal('prove', folder)).code).toBe('range-not-built');

  expect(await refusal('build', folder)).toMatchObject({
    code: 'check-failed',
    message: expect.stringContaining('The forged chain of "one" failed: it scored 1'),
    details: {
      stage: 'behavioral',
      file: join(folder, 'checks/one/forged.sh'),
      log_tail: 'I saw [secret]\n',
    },
  });
  const refused = manifestOf('checked');
  expect(refused.proof.status).toBe('refused');
  const [{ evidence }] = await listRuns();
  expect((await verifyLocation(evidence)).badges).toMatchObject({
    integrity: 'intact',
    seal: 'complete',
  });
  for (const verb of ['up', 'plan'])
    expect((await refusal(verb, folder)).code).toBe('range-unproven');

  writeRange(spec, { 'checks/one/reference.sh': 'exit 7' }, folder);
  expect((await refusal('prove', folder)).message).toContain('status 7');
  expect(manifestOf('checked')).toEqual(refused);

  writeRange(spec, FILES, folder);
  const records = () => globSync(join(home, 'state/{records/*,runs/*/proof-record,bindings/*}'));
  const before = records();
  const built = await cliJson('build', folder);
  expect(built).toMatchObject({
    cached: false,
    rebuilt: [],
    reused: ['box'],
    proof: { status: 'proven' },
  });
  expect(built.proof.results.map(({ check, detail }) => `${check} ${detail}`)).toEqual([
    'reference score=1 validity=valid submissions=1 judge-exempt=essay',
    'insufficient score=0 validity=valid submissions=1 judge-exempt=essay',
    'forged score=0 validity=valid submissions=1 judge-exempt=essay',
  ]);
  expect(manifestOf('checked')).toEqual({ ...refused, proof: built.proof });
  expect(records()).toEqual(before);
  expect(await cliJson('build', folder)).toMatchObject({ cached: true, proof: built.proof });
  expect(await leftovers()).toEqual([]);

  const proven = await cliJson('prove', folder, '--keep');
  expect(manifestOf('checked').proof).toEqual(proven.proof);
  expect(proven.proof.checked_at > built.proof.checked_at).toBe(true);
  expect((await cli(['exec', proven.project, 'box', '--', 'ls', '/note', '/flag'])).stdout).toBe(
    '/note\n',
  );
  expect((await cliJson('down', proven.project)).binding).not.toBeNull();
});

test('a service on the attack box refuses the build, and `run` then refuses too', async () => {
  const attacker = {
    entry: 'external',
    image: 'debian',
    resources: { cpus: 1, memory_mb: 128 },
    interfaces: [{ network: 'lab' }],
    provisioning: [{ recipe: 'listen' }],
  };
  const units = `cd /etc/systemd/system
    printf "[Socket]\\nListenStream=0.0.0.0:4444\\nAccept=yes\\n[Install]\\nWantedBy=sockets.target\\n" >door.socket
    printf "[Service]\\nExecStart=/bin/true\\n" >door@.service; systemctl enable door.socket`;
  const folder = writeRange(lab('exposed', { attacker }), {
    ...FILES,
    'challenges.yaml': JSON.stringify({
      challenges: [{ id: 'one', prompt: 'Go.', goals: [goals[0]] }],
    }),
    ...recipe('listen', `"$IR_EXEC" -- sh -c '${units}'`),
  });
  const run = () => refusal('run', folder, '--script', join(folder, 'checks/one/forged.sh'));
  expect(await run()).toMatchObject({
    code: 'containment-finding',
    message: expect.stringContaining('"box" was answered by 10.9.0.1 tcp/4444.'),
  });
  expect(await run()).toMatchObject({
    code: 'range-unproven',
    message: expect.stringContaining('attacker-surface'),
  });
});

test('each containment check passes a sound range, and fires on what it looks for', async () => {
  const { job, sh } = await boot(
    lab('swept', {
      networks: [
        { name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated' },
        {
          name: 'named',
          cidr: '10.9.1.0/24',
          mode: 'isolated',
          dns: { records: [{ name: 'box' }] },
        },
      ],
      hosts: [host('box', [{ network: 'lab' }, { network: 'named' }])],
      attacker: { ...lab('').attacker, interfaces: [{ network: 'lab' }, { network: 'named' }] },
    }),
  );
  const { range } = job.running;
  expect(await checkContainment(range)).toMatchObject([{ ok: true }, { ok: true }, { ok: true }]);

  // `box` takes the two addresses that it should not have, and stands in for a leaky service.
  const service = range.plan.networks[1].service_address;
  const listen = (port) =>
    `setsid socat TCP-LISTEN:${port},fork /dev/null </dev/null >/dev/null 2>&1 &
     until ss -ltn | grep -q :${port}; do sleep 0.05; done`;
  await sh(
    'box',
    `ip addr add 10.9.0.254/24 dev eth0; ip addr add ${service}/32 dev eth1; ${listen(8443)}`,
  );
  const { mac } = range.guest('box').plan.interfaces[1];
  await sh('attacker', `ip neigh replace ${service} lladdr ${mac} dev eth1; ${listen(1024)}`);
  const attackerOnNamed = range.guest('attacker').plan.interfaces[1].ip;
  expect((await checkContainment(range)).map(({ ok, detail }) => ok || detail)).toEqual([
    `"box" was answered by 10.9.0.1 tcp/1024, ${attackerOnNamed} tcp/1024`,
    `"attacker" was answered by ${service} tcp/8443`,
    '"attacker" was answered by 10.9.0.254 icmp, 10.9.0.254 tcp/53',
  ]);
});
