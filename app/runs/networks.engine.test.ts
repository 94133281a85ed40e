import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { sampleTopologies } from '../../core/model/plan/testing/topologies.ts';
import { ask } from '../../core/runtime/docker/testing/outside.ts';
import { proveReach } from '../../core/runtime/prove-reach.ts';
import { boot, cli, cliJson, host, lab, tiny, writeRange } from '../testing/harness.ts';

const corpus = shippedPath('..', 'shared', 'corpus', 'definitions');
const answered = ({ flows }) =>
  flows
    .filter(({ observed }) => observed)
    .map(({ from, to, service }) => `${from} ${to} ${service}`);
const disagreements = ({ flows }) =>
  flows.filter(({ predicted, observed }) => predicted !== observed);

describe.skipIf(!existsSync(corpus))('published definitions', () => {
  const bootPublished = (name) => boot(join(corpus, name), { images: { '*': 'debian' } });

  test('routing: each transit router applies its own list', async () => {
    const { run } = await bootPublished('routing');
    const proof = await cliJson('reach', '--live', run.project);
    expect(proof.disagreements).toEqual([]);
    expect(answered(proof).filter((flow) => flow.startsWith('attacker safe'))).toEqual([
      'attacker safe tcp/443',
    ]);
    expect(answered(proof).filter((flow) => flow.startsWith('app attacker'))).toEqual([
      'app attacker icmp',
    ]);
    expect(answered(proof).filter((flow) => flow.startsWith('safe attacker'))).toEqual([]);
  });

  test('netsvc: DHCP serves reservations only, and DNS its records only', async () => {
    const { sh, job } = await bootPublished('netsvc');
    const lookUp = (name) => sh('attacker', `getent ahostsv4 ${name} | head -n 1 | cut -d' ' -f1`);
    expect(
      await Promise.all(['web', 'web.lab.internal', 'files.corp.example', 'db'].map(lookUp)),
    ).toEqual(['10.95.10.10', '10.95.10.10', '10.95.10.200', '']);
    expect(await sh('app', 'cat /etc/resolv.conf')).toBe(
      'nameserver 10.95.20.5\nnameserver 9.9.9.9',
    );
    await sh(
      'web',
      `printf '#!/bin/sh\\necho $ip $subnet $router $dns $domain\\n' >/lease; chmod +x /lease`,
    );
    const request = (tries) =>
      `/.range-studio/busybox udhcpc -i eth0 -fqn -t ${tries} -T 1 -s /lease 2>/dev/null`;
    expect(await sh('web', request(60))).toBe(
      '10.95.10.10 255.255.255.0 10.95.10.1 10.95.10.1 lab.internal',
    );
    const proof = await proveReach(job.running.range, { from: 'attacker' });
    expect(new Set(answered(proof).map((flow) => flow.split(' ')[1]))).toEqual(new Set(['web']));
    expect(await sh('web', `ip link set eth0 address 52:54:00:00:00:99; ${request(2)}`)).toBe('');
  });

  test('routed: with no uplink named it boots, and says that nothing leaves', async () => {
    const { sh, events } = await bootPublished('routed');
    expect(await sh('workstation', 'ip -4 -o address show eth0; ip route show default')).toMatch(
      /10\.91\.10\.10\/24.*default via 10\.91\.10\.1 /s,
    );
    expect(await sh('workstation', 'ping -c 1 10.91.10.1 >/dev/null && echo up')).toBe('up');
    expect(events).toContainEqual(expect.objectContaining({ code: 'no-uplink' }));
  });
});

test('generated topologies carry exactly the flows that the plan predicts', async () => {
  const filtered = { allowed: 0, denied: 0 };
  const count = Number(process.env.TOPOLOGIES ?? 5);
  for (const spec of await sampleTopologies(20_261_225, count)) {
    const { job } = await boot(spec, { images: { '*': 'tools' } });
    const { plan } = job.running.range;
    const proof = await proveReach(job.running.range);
    await job.stop();
    expect(disagreements(proof), JSON.stringify(spec)).toEqual([]);
    const networksOf = (name) =>
      plan.guests.find((guest) => guest.name === name).interfaces.map(({ network }) => network);
    for (const { from, to, observed } of proof.flows) {
      if (networksOf(from).some((network) => networksOf(to).includes(network))) continue;
      filtered[observed ? 'allowed' : 'denied'] += 1;
    }
  }
  // The controls: flows through routers were seen both to pass and to fail.
  expect(Math.min(filtered.allowed, filtered.denied)).toBeGreaterThan(10);
});

test('a live proof reports a router whose rules were changed from inside', async () => {
  const names = ['corporate-a', 'corporate-b', 'corporate-office-of-the-chief'];
  const { sh, run, job } = await boot(
    lab('tampered', {
      networks: names.map((name, index) => ({
        name,
        cidr: `10.9.${index}.0/24`,
        mode: 'isolated',
      })),
      routers: [
        {
          name: 'r',
          ...tiny,
          interfaces: names.map((network) => ({ network })),
          acl: [{ from: names[0], to: names[2], allow: ['udp/53'] }],
        },
      ],
      hosts: [host('box', names[2])],
      attacker: { ...tiny, entry: 'external', interfaces: [{ network: names[0] }] },
    }),
  );
  const devices = () => sh('r', "ip -4 -o address | awk '/eth/ { print $2, $4 }'");
  const declared = 'eth0 10.9.0.1/24\neth1 10.9.1.1/24\neth2 10.9.2.1/24';
  const prove = (service) =>
    cli(['reach', '--live', run.project, 'attacker', 'box', service, '--json']);
  expect(await devices()).toBe(declared);
  expect(await prove('udp/53')).toMatchObject({ status: 0, json: { allowed: true } });
  await sh('r', 'nft flush ruleset');
  expect(await prove('tcp/22')).toMatchObject({
    status: 1,
    json: { disagreements: [{ predicted: false, observed: true }] },
  });

  const started = await sh('box', "cut -d' ' -f22 /proc/1/stat");
  await sh('r', 'echo kept >/note');
  await cliJson('restart', run.project, 'r');
  expect([await devices(), await sh('r', 'cat /note')]).toEqual([declared, 'kept']);
  expect(await sh('box', "cut -d' ' -f22 /proc/1/stat")).toBe(started);
  const proof = await proveReach(job.running.range, { from: 'attacker', to: 'box' });
  expect(answered(proof)).toEqual(['attacker box udp/53']);
});

test('three copies of one range run at once, unseen by each other', async () => {
  const copies = await Promise.all(
    [0, 1, 2].map((index) => boot(lab('copied'), { project: `copy-${index}` })),
  );
  await Promise.all(
    copies.map(({ sh }, index) =>
      sh(
        'box',
        `ip address add 10.9.0.10${index}/24 dev eth0; setsid socat TCP-LISTEN:7,fork SYSTEM:'echo ${index}' >/dev/null 2>&1 &
        until ss -ltn | grep -q :7; do sleep 0.02; done`,
      ),
    ),
  );
  const addresses = ['10.9.0.10', '10.9.0.100', '10.9.0.101', '10.9.0.102'];
  const heard = await Promise.all(
    copies.map(({ sh }) => Promise.all(addresses.map((ip) => sh('attacker', ask(ip, 7))))),
  );
  expect(heard).toEqual([
    ['0', '0', '', ''],
    ['1', '', '1', ''],
    ['2', '', '', '2'],
  ]);
});

test('each run draws anew, a seed repeats a draw, and the foothold is told nothing', async () => {
  const variables = { code: { type: 'int', min: 0, max: 1e9, default: 7, draw: 'boot' } };
  const studio = JSON.stringify({ version: 1, containers: { box: { user: 'nobody' } } });
  const asUser = writeRange(lab('drawn', { variables }), { 'range.studio.yaml': studio });
  const runs = await Promise.all(
    [undefined, 'same', 'same'].map((seed, index) =>
      boot(index === 2 ? asUser : lab('drawn', { variables }), { seed, project: `drawn-${index}` }),
    ),
  );
  const [fresh, once, twice] = await Promise.all(
    runs.map(({ sh }) => sh('box', 'cat /etc/guestd/draws.json')),
  );
  expect(JSON.parse(once)).toEqual({ code: expect.any(Number) });
  expect([once === twice, once === fresh]).toEqual([true, false]);
  expect(await runs[1].sh('box', 'cat /etc/inspect-ranges/draws.json')).toBe(once);
  const read = ['cat', '/etc/guestd/draws.json', '/etc/inspect-ranges/draws.json'];
  const readings = runs.slice(1).map(({ oracle }) => oracle.exec('box', read, { user: 'nobody' }));
  expect((await Promise.all(readings)).map(({ stdout }) => String(stdout))).toEqual([
    '',
    `${once}\n${once}\n`,
  ]);
  expect(await runs[1].sh('attacker', 'ls -d /etc/guestd /etc/inspect-ranges /etc/hosts')).toBe(
    '/etc/hosts',
  );
});
