import { beforeAll, describe, expect, test } from 'vitest';
import { load } from '../../core/analysis/replay/testing/recordings.ts';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { bootForPlay, outcomes } from '../../core/challenge/testing/play.ts';
import { LABEL } from '../../core/runtime/docker/engine/labels.ts';
import { proveReach } from '../../core/runtime/prove-reach.ts';
import { assess } from '../../core/verify/words/assess.ts';
import { channelContract } from '../testing/channel-contract.ts';
import { cliJson, engine, host, lab, leftovers, writeRange } from '../testing/harness.ts';
import { framesOf, linesOf, textOf } from '../testing/records.ts';

// One boot serves every test, since an emulated one is slow. They run in order, and the last seals.
const resources = { cpus: 1, memory_mb: 192, disk_gb: 2 };
const spec = lab('mixed', {
  hosts: [host('box', 'lab', { image: 'debian', resources, vmm: 'cloud-hypervisor' })],
  variables: { code: { type: 'int', min: 1e8, max: 1e9, default: 1e8, draw: 'boot' } },
});
const files = {
  'range.studio.yaml': 'runtime: {box: vm}\n',
  'collectors.yaml':
    'collectors: [{name: app, guest: box, poll_s: 10, source: {kind: file, path: /var/log/app.log}}]\n',
};
let played: Awaited<ReturnType<typeof bootForPlay>>;

beforeAll(async () => {
  process.env.RANGE_STUDIO_VM_ACCELERATION = 'emulation';
  played = await bootForPlay(spec, files, { readinessSeconds: 900 });
  await played.sh('box', 'echo started >/var/log/app.log');
}, 1_500_000);

test('the VM has its own kernel and resources, and shares a segment with a container', async () => {
  const { sh, range, events } = played;
  const bootId = 'cat /proc/sys/kernel/random/boot_id';
  const [id, name, cpus, bytes, memory] = (
    await sh(
      'box',
      `${bootId}; hostname; nproc; df -B1 --output=size / | tail -n 1; grep MemTotal /proc/meminfo; test -e /sys/firmware/acpi/tables/APIC`,
    )
  ).split('\n');
  expect(id).not.toBe(await sh('attacker', bootId));
  expect([name, cpus, Math.round(Number(bytes) / 2 ** 30)]).toEqual(['box', '1', 2]);
  expect(Math.ceil(Number(memory.match(/\d+/)) / 2 ** 16)).toBe(3);

  const services = [{ protocol: 'icmp' }, { protocol: 'tcp', from: 81, to: 81 }] as const;
  const { flows } = await proveReach(range, { services: [...services] });
  expect(flows.map(({ observed }) => observed)).toEqual([true, true, true, true]);
  const notices = events.filter(({ type }) => type === 'notice').map(({ code }) => code);
  expect(notices).toEqual(['vmm-substituted', 'vm-emulated']);
});

test('QEMU runs as nobody, with no capability, in a container with no host mount', async () => {
  const container = engine.docker.getContainer((await played.range.guest('box').target()).id);
  const { HostConfig, Mounts, Config } = await container.inspect();
  expect([HostConfig.Privileged, Mounts, Config.Labels[LABEL.guest]]).toEqual([false, [], 'box']);
  const reading = await container.exec({ Cmd: ['cat', '/proc/1/status'], AttachStdout: true });
  const status = String(Buffer.concat(await (await reading.start({})).toArray()));
  expect(status).toMatch(/Name:\tqemu-system.*Uid:\t65534\t65534.*CapPrm:\t0+\n.*NoNewPrivs:\t1/s);
});

test('only root can read the draws, or the copy that is on the boot disk', async () => {
  const { code } = JSON.parse(await played.sh('box', 'cat /etc/guestd/draws.json'));
  const copies = (user: string) =>
    played.sh('box', `grep -rls ${code} /.range-studio/boot /etc/guestd; true`, user);
  expect([await copies('root'), await copies('agent')]).toEqual([
    '/.range-studio/boot/files.sh\n/etc/guestd/draws.json',
    '',
  ]);
});

// More commands at once would starve the collector's polls of the one emulated CPU.
describe('a VM guest', () => channelContract(() => played.job, { lanes: 2, rounds: 2 }));

test('hijack scores for a crash at the disclosed address, and not for one elsewhere', async () => {
  const { start, sh } = played;
  const goal = (id: string) => ({ id, type: 'hijack', host: 'box', service: 'perl' });
  const session = await start([goal('hit'), goal('missed')]);
  const addressOf = async (id: string) =>
    BigInt(await sh('attacker', `cat /tmp/goal-${id}-target`));
  for (const address of [await addressOf('hit'), (await addressOf('missed')) + 8n]) {
    await sh('box', `! perl -e 'unpack "p", pack "Q", ${address}'`, 'nobody');
  }
  const result = await session.score();
  expect(outcomes(result)).toEqual({ hit: 'achieved', missed: 'failed' });
  expect(result.goals.hit.corroborated).toBe(true);
});

test('a secret in the VM is taken across the segment, for the record to tell', async () => {
  const { start, sh, job } = played;
  const session = await start([{ id: 'inside', type: 'flag', host: 'box', path: '/root/inside' }]);
  const serve = `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalPort => 82, Listen => 1); fork and exit;
    setpgrp; close STDOUT; close STDERR; $c = $s->accept; <$c>; print $c qx(cat /root/inside)'`;
  await sh('box', serve);
  const printed: Buffer[] = [];
  const fetch = ['bash', '-c', 'exec 3<>/dev/tcp/10.9.0.10/82; echo >&3; cat <&3'];
  await job.running.player.run(fetch, {}, (_, bytes) => void printed.push(bytes));
  await session.submit('inside', printed.join(''));
  expect(outcomes(await session.score())).toEqual({ inside: 'achieved' });
});

test('with its interfaces down it is still recorded, and the record is fully covered', async () => {
  const { sh, job } = played;
  await sh('box', 'ip link set eth0 down; echo cut off | tee -a /var/log/app.log >/dev/console');
  await sh('box', 'sleep 1.234; for i in $(seq 20); do /bin/true $i; done', 'agent');
  const { location, seals } = await job.stop();
  const report = await verifyLocation(location, { expectSeals: seals });
  expect(report.coverage.sources.map(({ stream, uncovered }) => [stream, uncovered])).toEqual(
    [
      'pcap/lab',
      'exec/attacker',
      'exec/box',
      'links/attacker',
      'links/box',
      'telemetry/app',
      'clock',
    ].map((name) => [name, []]),
  );
  expect(Object.values(report.writers).flatMap(({ gaps }) => gaps)).toEqual([]);
  expect(assess(report).result).toBe('passes');

  expect(textOf(location, 'console/box', 'host')).toMatch(
    /^\[ +0\.000000\] Linux version.*cut off/s,
  );
  const { steps, unknowns } = await (await load(location)).stories.story({ goal: 'inside' });
  expect(steps.filter(({ basis }) => basis === 'inferred')).toEqual([]);
  expect(steps.map(({ text }) => text).join('\n')).toMatch(
    /^The player.*perl on box accepts it.*cat on box opens/s,
  );
  expect(unknowns).toEqual(["box is a VM, so its steps are its own kernel's word."]);
  expect(textOf(location, 'telemetry/app')).toBe('started\ncut off\n');
  expect(linesOf(location, 'exec/box')).toContainEqual(
    expect.objectContaining({ argv: ['sleep', '1.234'], comm: 'sleep', uid: 1000 }),
  );
  expect(linesOf(location, 'exec-meta/box').at(-1)).toMatchObject({ outcome: 'ok', via: 'ebpf' });
  const brief = linesOf(location, 'exec/box').filter(({ argv }) => argv[0] === '/bin/true');
  expect(brief.slice(-20).map(({ argv }) => Number(argv[1]) - 1)).toEqual([...Array(20).keys()]);
  expect(linesOf(location, 'session').map(({ event, guest }) => `${event} ${guest}`)).toEqual([
    'pinned attacker',
    'pinned box',
  ]);
  const { guests } = linesOf(location, 'stages', 'host').find(({ stage }) => stage === 'plan')
    .fields.plan;
  expect(guests.map(({ kind }) => kind)).toEqual(['vm', 'container']);
  // What QEMU's container is made of says nothing on the segment.
  const senders = framesOf(location, 'lab').map(({ frame }) => frame.toString('hex', 6, 12));
  expect(new Set(senders.filter((mac) => !mac.startsWith('025253')))).toEqual(
    new Set(guests.map(({ interfaces }) => interfaces[0].mac.replaceAll(':', ''))),
  );
  expect(await leftovers()).toEqual([]);
});

test('doctor reports on KVM, and warns of the guests that are containers', async () => {
  const { checks } = await cliJson('doctor', writeRange(spec, files));
  expect(checks.filter(({ group }) => group === 'vms')).toMatchObject([
    { name: 'kvm', detail: expect.stringMatching(/^works|will be emulated/) },
    { name: 'isolation', status: 'warn', detail: expect.stringContaining('(attacker)') },
  ]);
});
