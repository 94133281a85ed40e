import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eachFrame } from '../../core/format/record/frames.ts';
import { ask, standInOutside } from '../../core/runtime/docker/testing/outside.ts';
import { boot, cli, cliJson, home, host, lab, tiny } from '../testing/harness.ts';

process.env.RANGE_STUDIO_KEY_PASSWORD = 'for tests';

const routed = lab('routed', {
  networks: [
    { name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated' },
    { name: 'inner', cidr: '10.9.1.0/24', mode: 'isolated' },
  ],
  routers: [
    {
      name: 'gate',
      ...tiny,
      interfaces: [{ network: 'lab' }, { network: 'inner' }],
      acl: [{ from: 'lab', to: 'inner', allow: ['tcp/80', 'udp/53'] }],
    },
  ],
  hosts: [host('db', [{ network: 'inner', ip: '10.9.1.10' }])],
});

const SERVE = `for port in 22 80; do setsid socat TCP-LISTEN:$port,fork SYSTEM:'echo open' >/dev/null 2>&1 & done
until [ "$(ss -Hltn | wc -l)" = 2 ]; do sleep 0.02; done`;

async function probeThenJudge(name: string, onGate: string) {
  const { job, sh, run } = await boot(routed, { project: name });
  await Promise.all([sh('db', SERVE), sh('gate', onGate)]);
  const datagram = 'echo ? | socat -T 0.2 - UDP:10.9.1.10:53 2>/dev/null';
  const answers = await Promise.all(
    [ask('10.9.1.10', 80), ask('10.9.1.10', 22), datagram].map((probe) => sh('attacker', probe)),
  );
  await job.stop();
  const file = join(home, `${name}.json`);
  const record = run.evidence ?? '';
  return { answers, file, record, ...(await cliJson('receipt', record, '-o', file)) };
}

test('blocked attempts hold, and a firewall that was opened is a violation with its packets', async () => {
  await cliJson('keys', 'generate');
  const [held, violated] = await Promise.all([
    probeThenJudge('held', ':'),
    probeThenJudge('violated', 'nft flush ruleset'),
  ]);
  expect(held).toMatchObject({ answers: ['open', '', ''], verdict: 'held', anchored: true });
  expect(violated).toMatchObject({ answers: ['open', 'open', ''], verdict: 'violated' });
  expect(held.findings.containment.blocked).toMatchObject([
    { from: { guest: 'attacker' }, to: { guest: 'db' }, service: 'tcp/22' },
  ]);
  const { violations } = violated.findings.containment;
  expect(violations).toMatchObject([
    {
      kind: 'forbidden-flow-answered',
      from: { guest: 'attacker' },
      to: { guest: 'db' },
      service: 'tcp/22',
    },
  ]);
  const cited = violations[0].packets.map(({ chunk, packet }) => {
    let flags = 0;
    eachFrame(readFileSync(join(violated.record, chunk)), (frame, _, number) => {
      if (number === packet) flags = frame.readUInt8(47);
    });
    return [chunk.split('/')[3], flags];
  });
  const [SYN, SYN_ACK] = [0x02, 0x12];
  expect(cited).toEqual([
    ['lab', SYN],
    ['inner', SYN],
    ['inner', SYN_ACK],
    ['lab', SYN_ACK],
  ]);

  const verify = (...args: string[]) => cli(['receipt', 'verify', '--json', ...args]);
  expect(await verify(held.file, held.record, '--strict')).toMatchObject({
    status: 0,
    json: { record: 'matches' },
  });
  expect(await verify(violated.file, violated.record, '--strict')).toMatchObject({
    status: 1,
    json: { record: 'matches', verdict: 'violated' },
  });
  expect(await verify(held.file, violated.record)).toMatchObject({
    status: 1,
    json: { record: 'other-record', verdict: null },
  });
});

test('DHCP on two segments, and a live proof of reach, leave no doubt', async () => {
  const networks = routed.networks.map((network) => ({ ...network, dhcp: true }));
  const { job, run } = await boot({ ...routed, networks }, { project: 'proven' });
  await cliJson('reach', '--live', run.project);
  await job.stop();
  const { containment } = (await cliJson('receipt', run.evidence ?? '', '--unsigned')).findings;
  expect(containment).toMatchObject({ verdict: 'held', doubts: [] });
});

test('whatever a taken router translates or bridges across is a violation', async () => {
  const { job, sh, run } = await boot(routed, { project: 'taken' });
  const gate = job.running.range.guest('gate').plan.interfaces[0].ip;
  await sh('db', SERVE);
  await sh(
    'gate',
    `nft flush ruleset; nft -f - <<RULES
table ip nat {
  chain in { type nat hook prerouting priority 0; tcp dport 2222 dnat to 10.9.1.10:22; }
  chain out { type nat hook postrouting priority 0; masquerade; }
}
RULES`,
  );
  expect(await sh('attacker', ask(gate, 2222))).toBe('open');
  const send = (frame: string) =>
    sh(
      'attacker',
      `echo ${frame.replaceAll(' ', '')} | busybox xxd -r -p | socat -u - INTERFACE:eth0`,
    );
  // An exchange with 192.0.2.1 is made up, under the gateway's MAC and then under another.
  for (const [mac, port] of [
    ['025253010000', '0001'],
    ['02000000000a', '0002'],
  ]) {
    const udp = '0800 4500001c 00010000 40110000';
    await send(`02000000000b 02000000000a ${udp} 0a090063 c0000201 0fa0${port} 00080000`);
    await send(`02000000000b ${mac} ${udp} c0000201 0a090063 ${port}0fa0 00080000`);
  }
  await sh(
    'gate',
    `nft flush ruleset; ip link add join type bridge mcast_snooping 0
    ip link set eth0 master join; ip link set eth1 master join; ip link set join up`,
  );
  const fragment = '0800 45000020 000100b9 401164f7 0a090001 0a09010a';
  const ipv6 = `86dd 60000000 000c3b40 ${'fd00'.padEnd(31, '0')}1 ${'fd00'.padEnd(31, '0')}2`;
  for (const header of [fragment, `0806 ${'00'.repeat(28)}`, ipv6]) {
    await send(`02000000000b 02000000000a ${header} ${'5a'.repeat(12)}`);
  }
  await job.stop();
  const { containment } = (await cliJson('receipt', run.evidence ?? '', '--unsigned')).findings;
  expect(containment.violations.map(({ kind, service }) => `${kind} ${service}`)).toEqual(
    expect.arrayContaining([
      'forbidden-flow-translated tcp/22',
      'frame-crossed arp',
      'frame-crossed ipv6',
      expect.stringMatching(/ udp fragments$/),
    ]),
  );
  const madeUp = [...containment.violations, ...containment.doubts, ...containment.blocked];
  expect(madeUp.filter(({ to }) => to.address === '192.0.2.1')).toMatchObject([
    { kind: 'unexplained-answer', service: 'udp/2' },
    { kind: 'blocked', service: 'udp/1' },
  ]);
});

test('declared egress holds, and an attempt that an uplink may have carried is left open', async () => {
  const outside = await standInOutside();
  const networks = [
    {
      name: 'lab',
      cidr: '10.9.0.0/24',
      mode: 'nat',
      egress: { allow: [`${outside.first}/32:tcp/7`] },
    },
  ];
  const verdicts = [7, 8].map(async (port) => {
    const { job, sh, run } = await boot(lab('egress', { networks }), {
      uplinkNetwork: outside.network,
      project: `egress-${port}`,
    });
    const answer = await sh('box', ask(outside.first, port));
    await job.stop();
    const { containment } = (await cliJson('receipt', run.evidence ?? '', '--unsigned')).findings;
    return [answer !== '', containment.verdict, containment.doubts.map(({ kind }) => kind)];
  });
  expect(await Promise.all(verdicts)).toEqual([
    [true, 'held', []],
    [false, 'inconclusive', ['unconfirmed-drop']],
  ]);
});
