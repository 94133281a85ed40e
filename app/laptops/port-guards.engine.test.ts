import { expect, test } from 'vitest';
import { GATEWAY_MAC_PREFIX } from '../../core/format/receipt/policy.ts';
import { runChecks } from '../../core/run/doctor/doctor.ts';
import { kernelWithout } from '../../core/runtime/docker/testing/laptop.ts';
import { ask, standInOutside } from '../../core/runtime/docker/testing/outside.ts';
import { ownJob } from '../runs/owner.ts';
import { boot, lab, tiny, writeRange } from '../testing/harness.ts';

const natLab = (name, allow, egress) =>
  lab(name, {
    networks: [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'nat', egress: { allow } }],
    attacker: { ...tiny, entry: 'external', interfaces: [{ network: 'lab' }], egress },
  });

/** A frame from 10.9.0.66 to UDP port 9, in hex, with this many VLAN 0 tags, which Linux ignores. */
function taggedFrame(from: string, to: string, address: string, tags: number, letter: string) {
  const packet = Buffer.from('4500001d00000000401100000a090042000000000009000900090000', 'hex');
  packet.set(address.split('.').map(Number), 16);
  let sum = 0;
  for (let at = 0; at < 20; at += 2) sum += packet.readUInt16BE(at);
  packet.writeUInt16BE(0xffff - (sum % 0xffff), 10);
  const header = `${to}${from}${'81000000'.repeat(tags)}0800`.replaceAll(':', '');
  return header + packet.toString('hex') + Buffer.from(letter).toString('hex');
}

test.for(['bridge', 'netdev'])(
  'with the %s family, no guest gains by forging the address of the foothold, a neighbour or a gateway',
  async (family) => {
    if (family === 'netdev') kernelWithout('table bridge');
    const { network, first, second, run: outside } = await standInOutside();
    // The goal gives the prober its address.
    const goals = [{ id: 'up', type: 'availability', host: 'box', port: 9, window_s: 10 }];
    const folder = writeRange(natLab('forged', [first], { allow: [second] }), {
      'challenges.yaml': JSON.stringify({ challenges: [{ id: 'up', prompt: 'Go.', goals }] }),
    });
    const { sh, job, events } = await boot(folder, { uplinkNetwork: network });
    const { range } = job.running;
    expect(range.fabric.guards.filter).toBe(family);
    // A port is guarded anew when its guest comes back.
    await range.restart('attacker');
    await range.withCopyOf('box', async () => {});
    const serve = (word) =>
      `setsid socat TCP-LISTEN:9,fork SYSTEM:'read _; echo ${word}' >/dev/null 2>&1 &
      until ss -Hltn | grep -q :9; do sleep 0.02; done`;
    await Promise.all([sh('box', serve('box')), sh('attacker', serve('forged'))]);
    const prober = await range.startProber([{ ip: '10.9.0.10', network: range.plan.networks[0] }]);
    const probe = async () => String((await prober.ask('10.9.0.10', 9, Buffer.from('\n'))).answer);
    expect(await probe()).toContain('box');

    await outside(`socat -u UDP-RECV:9 CREATE:/heard >/dev/null 2>&1 &
      until ss -Huln | grep -q ':9 '; do sleep 0.02; done`);
    const send = async (guest, tags, letter) => {
      const mac = await sh(guest, 'cat /sys/class/net/eth0/address');
      const frame = taggedFrame(mac, range.fabric.devices.serviceMac('lab'), first, tags, letter);
      const script = `echo ${frame} | busybox xxd -r -p >/tmp/frame && socat -u /tmp/frame INTERFACE:eth0`;
      expect(await sh(guest, `${script} && echo sent`)).toBe('sent');
    };
    for (const tags of [0, 1, 2]) await send('attacker', tags, String(tags));
    await send('box', 0, 'b');
    await expect.poll(() => outside('cat /heard')).toContain('b');
    expect((await outside('cat /heard')).trim()).toBe('b');

    // The same forgery works for an ordinary guest, so only the foothold's port stops it.
    const forge = (ip, to) => `ip address add ${ip}/24 dev eth0; ${ask(to, 7, `,bind=${ip}`)}`;
    expect(await sh('box', forge('10.9.0.66', first))).not.toBe('');
    expect(await sh('attacker', ask(second, 7))).not.toBe('');
    const pingsAs = (mac) =>
      sh(
        'attacker',
        `ip link set eth0 address ${mac}; busybox ping -c 1 -W 2 10.9.0.10 >/dev/null && echo up`,
      );
    expect(await pingsAs(`${GATEWAY_MAC_PREFIX}:00:09`)).toBe('');
    expect(await pingsAs('52:54:00:00:00:77')).toBe('up');
    expect(await sh('attacker', forge('10.9.0.77', first))).toBe('');
    await sh('attacker', 'ip link set eth0 down');
    expect(await sh('box', `ip neighbour flush all; ${forge('10.9.0.2', second)}`)).toBe('');

    const boxMac = await sh('box', 'ip link set eth0 down; cat /sys/class/net/eth0/address');
    await sh(
      'attacker',
      `ip link set eth0 address ${boxMac} up; ip address add 10.9.0.10/24 dev eth0`,
    );
    // The bridge then knows where that address has gone.
    expect(await sh('attacker', 'busybox arping -c 1 -w 60 -I eth0 10.9.0.1 && echo up')).toMatch(
      /up$/,
    );
    expect(await probe()).toBe('');
    expect(events.filter(({ code }) => /unguarded/.test(code))).toEqual([]);
  },
);

test('a kernel that sees no frame leave a port gives the foothold no way out, and doctor says so', async () => {
  kernelWithout('table bridge|hook egress');
  const { network, first } = await standInOutside();
  const path = writeRange(natLab('old-kernel', [first], 'none'));
  const { run } = await (await ownJob({ path, mode: 'run', uplinkNetwork: network })).settled;
  expect(run.failure).toMatchObject({
    code: 'uplink-unavailable',
    message: expect.stringContaining('cannot filter by bridge port'),
  });
  const filtering = (await runChecks()).find(({ name }) => name === 'bridge filtering');
  expect(filtering).toMatchObject({ status: 'warn', detail: expect.stringContaining('way out') });
});
