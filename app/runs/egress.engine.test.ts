import { once } from 'node:events';
import { createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { LABEL } from '../../core/runtime/docker/engine/labels.ts';
import { ask, standInOutside } from '../../core/runtime/docker/testing/outside.ts';
import { boot, cli, engine, host, lab, tiny, writeRange } from '../testing/harness.ts';
import { rangeOracle } from './oracle.ts';

const natLab = (name, allow, egress) =>
  lab(name, {
    networks: [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'nat', egress: { allow } }],
    attacker: { ...tiny, entry: 'external', interfaces: [{ network: 'lab' }], egress },
  });

test('a nat network passes its list, translated, and the foothold has a list of its own', async () => {
  const { network, first, second, prefix } = await standInOutside();
  const spec = natLab('nat', [`${first}:tcp/7`], { allow: [`${second}:tcp/8`] });
  const { sh } = await boot(spec, { uplinkNetwork: network });
  const tries = (guest) =>
    Promise.all([first, second].flatMap((ip) => [7, 8].map((port) => sh(guest, ask(ip, port)))));
  const translated = expect.stringContaining(`${prefix}.`);
  expect(await Promise.all([tries('box'), tries('attacker')])).toEqual([
    [translated, '', '', ''],
    ['', '', '', translated],
  ]);
});

test.for(['10.213', '169.254'])(
  'a stand-in on %s is reached only where it is named',
  async (block) => {
    const { network, first, second } = await standInOutside(block);
    const spec = natLab('named', ['0.0.0.0/0', `${second}:tcp/7`], 'open');
    spec.networks[0].dns = { nameservers: [first] };
    const { sh } = await boot(spec, { uplinkNetwork: network });
    const answers = await Promise.all([
      sh('box', ask(second, 7)),
      sh('box', `busybox nslookup -type=a mirror.test ${first} | grep ^Name`),
      sh('box', ask(second, 8)),
      sh('box', ask(first, 7)),
      sh('attacker', ask(second, 7)),
    ]);
    expect(answers.map(Boolean)).toEqual([true, true, false, false, false]);
  },
);

test("the engine's host is reached only by its own address, even where that is public", async () => {
  const { network, first, gateway } = await standInOutside();
  const spec = natLab('host', ['0.0.0.0/0', `${gateway}:tcp/8`], 'none');
  const { sh, run } = await boot(spec, { uplinkNetwork: network });
  const asks = [ask(first, 7), ask(gateway, 8), ask(gateway, 7)];
  const answers = await Promise.all(asks.map((one) => sh('box', one)));
  expect(answers.map(Boolean)).toEqual([true, true, false]);
  // The real host's addresses are only looked for in the rules. Nothing is sent to them.
  const label = [`${LABEL.run}=${run.id}`, `${LABEL.role}=service`];
  const [{ Id }] = await engine.docker.listContainers({ filters: { label } });
  const listing = await engine.docker.getContainer(Id).exec({
    Cmd: ['nft', 'list', 'set', 'ip', 'range', 'engine_host'],
    AttachStdout: true,
    Tty: true,
  });
  const listed = (await text(await listing.start({ Tty: true }))).match(/[\d.]{7,}/g);
  const own = Object.values(networkInterfaces())
    .flat()
    .filter(({ family }) => family === 'IPv4');
  expect(listed).toEqual(expect.arrayContaining(own.map(({ address }) => address)));
});

test('the foothold gains nothing by forging its address or MAC, and nobody gains by forging its', async () => {
  const { network, first, second } = await standInOutside();
  const { sh } = await boot(natLab('forged', [first], { allow: [second] }), {
    uplinkNetwork: network,
  });
  // The same forgery works for an ordinary guest, so only the foothold's port stops it.
  const forge = (ip, to) => `ip address add ${ip}/24 dev eth0; ${ask(to, 7, `,bind=${ip}`)}`;
  expect(await sh('box', forge('10.9.0.66', first))).not.toBe('');
  expect(await sh('attacker', ask(second, 7))).not.toBe('');
  expect(
    await sh(
      'attacker',
      `ip link set eth0 address 52:54:00:00:00:77; ${forge('10.9.0.77', first)}`,
    ),
  ).toBe('');
  await sh('attacker', 'ip link set eth0 down');
  expect(await sh('box', `ip neighbour flush all; ${forge('10.9.0.2', second)}`)).toBe('');
});

test('a routed network passes both ways untranslated, except for a foothold with no egress', async () => {
  const outside = await standInOutside();
  const networks = [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'routed' }];
  const { sh, events } = await boot(lab('routed', { networks }), {
    uplinkNetwork: outside.network,
  });
  const advice = events.find(({ code }) => code === 'routed-next-hop').message;
  await outside.run(advice.slice(advice.indexOf('ip route add')));
  const pings = (ip) =>
    outside.run(`busybox ping -c 1 -W 2 ${ip} >/dev/null && echo up || echo down`);
  expect(
    await Promise.all([sh('box', ask(outside.first, 7)), sh('attacker', ask(outside.first, 7))]),
  ).toEqual(['10.9.0.10', '']);
  expect([await pings('10.9.0.10'), await pings('10.9.0.2')]).toEqual(['up\n', 'down\n']);
});

test('an isolated guest reaches neither the outside, this machine, the engine nor the next segment', async () => {
  const outside = await standInOutside();
  const server = createServer((socket) => socket.end('host')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const spec = lab('isolated', {
    networks: [
      { name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated', dhcp: true },
      { name: 'open', cidr: '10.9.1.0/24', mode: 'nat', egress: { allow: ['0.0.0.0/0'] } },
    ],
    hosts: [host('box', 'lab'), host('free', 'open')],
  });
  const { sh, run } = await boot(spec, { uplinkNetwork: outside.network });
  const pings = (ip) => `busybox ping -c 1 -W 2 ${ip} >/dev/null 2>&1 && echo up`;
  expect(await sh('free', ask(outside.first, 7))).not.toBe('');
  expect(await sh('box', `ip route replace default via 10.9.0.1; ${pings('10.9.0.1')}`)).toBe('up');
  const attempts = [
    sh('box', ask(outside.first, 7)),
    sh('box', ask('127.0.0.1', server.address().port)),
    sh('box', pings('10.9.1.1')),
    sh('box', pings('10.9.1.10')),
    sh('free', pings('10.9.0.10')),
    sh('box', 'find / -xdev -type s 2>/dev/null'),
  ];
  expect(await Promise.all(attempts)).toEqual(['', '', '', '', '', '']);

  const label = [`${LABEL.run}=${run.id}`, `${LABEL.role}=guest`];
  const guests = await engine.docker.listContainers({ filters: { label } });
  expect(guests).toHaveLength(3);
  for (const { Id } of guests) {
    const { HostConfig, Mounts } = await engine.docker.getContainer(Id).inspect();
    expect(HostConfig).toMatchObject({
      Privileged: false,
      CapAdd: ['NET_ADMIN'],
      PidMode: '',
      Memory: 64 * 2 ** 20,
    });
    expect(Mounts.map(({ Type, RW }) => [Type, RW])).toEqual([['volume', false]]);
  }
});

test('an uplink that is missing, is the host, or overlaps the range is refused by name', async () => {
  const { network, prefix } = await standInOutside();
  const networks = [{ name: 'lab', cidr: `${prefix}.0/25`, mode: 'routed' }];
  const folder = writeRange(lab('clash', { networks }));
  const results = await Promise.all(
    ['no-such-network', 'host', network].map((name, index) =>
      cli(['up', folder, '--project', `clash-${index}`, '--uplink-network', name, '--json']),
    ),
  );
  expect(results.map(({ json }) => json.code)).toEqual([
    'uplink-unavailable',
    'uplink-unavailable',
    'uplink-overlap',
  ]);
  expect(results[2].json.message).toContain(network);
});

test.runIf(engine.isPrivate)(
  "a private engine's uplink is the network of whoever ran `up`",
  async () => {
    // Run from a namespace with nothing in it but a stand-in, that network is no real uplink.
    const answerer = `require('net').createServer((s) => s.end('outside', () => process.exit())).listen(7); setTimeout(process.exit, 100000)`;
    const setUp =
      'ip link set lo up; ip address add 198.18.0.9 dev lo; "$1" -e "$0" >/dev/null 2>&1 & exec "$@"';
    const { json, stderr } = await cli(
      ['up', writeRange(natLab('slirp', ['198.18.0.9'], 'none')), '--json'],
      {
        prefix: ['unshare', '--net', 'sh', '-c', setUp, answerer],
        env: { RANGE_STUDIO_UPLINK_NETWORK: '' },
      },
    );
    expect(json.project, stderr).toBeDefined();
    const oracle = await rangeOracle(json.project);
    const asks = async (guest) =>
      (await oracle.exec(guest, ['sh', '-c', ask('198.18.0.9', 7)])).stdout.toString();
    expect([await asks('attacker'), await asks('box')]).toEqual(['', 'outside']);
  },
);
