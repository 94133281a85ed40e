import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { listDisks } from '../../core/runtime/docker/images/disks/inventory.ts';
import { findImage } from '../../core/runtime/docker/images/find-image.ts';
import { ask } from '../../core/runtime/docker/testing/outside.ts';
import {
  boot,
  cli,
  engine,
  host,
  imageStore,
  lab,
  leftovers,
  writeRange,
} from '../testing/harness.ts';
import { linesOf, textOf } from '../testing/records.ts';

const patiently = { timeout: 600_000, interval: 500 };
const SUPERVISOR = `$(ps -o pid,args | awk '$3 == "/boot/agent.sh" { print $1 }')`;
const vmLab = (name: string, box: object) =>
  writeRange(lab(name, { hosts: [host('box', 'lab', box)] }), {
    'range.studio.yaml': 'runtime: {box: vm}\n',
  });
const bootVm = (name: string, box: object) => boot(vmLab(name, box), { readinessSeconds: 900 });
const statesOf = (events) =>
  events.filter(({ type, guest }) => type === 'guest' && guest === 'box').map(({ state }) => state);

async function sealed(job) {
  const { location, seals } = await job.stop();
  const { badges, coverage } = await verifyLocation(location, { expectSeals: seals });
  const { uncovered } = coverage.sources.find(({ stream }) => stream === 'exec/box');
  const pins = linesOf(location, 'session').filter(({ guest }) => guest === 'box');
  expect(new Set(pins.map(({ session }) => session)).size).toBe(pins.length);
  expect(await leftovers()).toEqual([]);
  const causes = uncovered.flatMap((hole) => hole.causes);
  return { location, badges, causes, pins: pins.map(({ event }) => event) };
}

test('a reboot and a restart keep its files, and each is a new pin and a gap', async () => {
  const { sh, job, events } = await bootVm('rebooted', { image: 'debian' });
  await sh(
    'box',
    'echo kept >/root/note; systemd-run --on-active=3 --timer-property=AccuracySec=1 systemctl reboot',
  );
  await expect.poll(() => statesOf(events).slice(3), patiently).toEqual(['booting', 'ready']);
  await sh('box', 'echo again >>/root/note');
  await job.running.range.restart('box');
  expect(await sh('box', 'cat /root/note; ping -c 1 -W 30 10.9.0.1 >/dev/null && echo wired')).toBe(
    'kept\nagain\nwired',
  );
  const { location, badges, causes, pins } = await sealed(job);
  expect(pins).toEqual(['pinned', 're-pinned', 're-pinned']);
  expect(badges).toMatchObject({ integrity: 'intact', seal: 'complete', coverage: 'partial' });
  expect(causes).toContain('exec-witness-restart');
  expect(textOf(location, 'console/box', 'host').match(/Linux version/g)).toHaveLength(3);
});

test('an agent that is killed comes back, and one that stays dead is an error and a gap', async () => {
  const { sh, job, oracle } = await bootVm('orphaned', {});
  const kill = (names: string) => oracle.exec('box', ['busybox', 'sh', '-c', `kill -9 ${names}`]);
  await expect(kill('$(pidof dropbear)')).rejects.toMatchObject({ code: 'channel-failed' });
  await expect.poll(() => sh('box', 'echo back'), patiently).toBe('back');

  await sh('box', 'echo last words >/dev/console');
  await expect(kill(`${SUPERVISOR} $(pidof dropbear)`)).rejects.toThrow();
  await expect(oracle.exec('box', ['true'])).rejects.toMatchObject({
    code: 'channel-failed',
    message: expect.stringContaining('its agent does not answer'),
    details: { log_tail: expect.stringContaining('last words') },
  });
  const { causes, pins } = await sealed(job);
  expect(pins).toEqual(['pinned', 're-pinned']);
  expect(causes).toEqual(expect.arrayContaining(['exec-witness-restart', 'poll-failed']));
});

test("noise in the agent's place ends its session and nothing else", async () => {
  const { sh, job, oracle } = await bootVm('noisy', {});
  const noise = `loop=${SUPERVISOR}
    kill -STOP $loop; kill -9 $(pidof socat dropbear); sleep 3
    timeout 20 head -c 8000000 /dev/urandom >$(ls /dev/vport*); kill -CONT $loop`;
  await oracle.writeFile('box', '/noise', noise);
  await sh('box', 'setsid busybox sh -c "sleep 3; . /noise" </dev/null >/dev/null 2>&1 &');
  const pins = () => linesOf(job.summary.evidence, 'session').length;
  await expect.poll(pins, patiently).toBeGreaterThan(2);
  await expect.poll(() => sh('box', 'echo back'), patiently).toBe('back');
  expect((await sealed(job)).badges).toMatchObject({ seal: 'complete', coverage: 'partial' });
});

test('its declared hardware is there, and a panic stops it with its console', async () => {
  const disks = [{ size_gb: 1 }, { size_gb: 3, bus: 'ide' }];
  const hardware = { machine: 'pc', nic_model: 'e1000', video: 'vga', tpm: true, disks };
  const resources = { cpus: 2, memory_mb: 256 };
  const { sh, job, oracle, events } = await bootVm('equipped', { hardware, resources });
  const facts = `cd /sys; nproc; basename $(readlink class/net/eth0/device/driver)
    cat block/vdb/size block/sda/size class/tpm/tpm0/tpm_version_major
    grep -l 0x030000 bus/pci/devices/*/class | wc -l; grep -o i440FX class/dmi/id/product_name`;
  expect((await sh('box', facts)).split('\n')).toEqual(
    [2, 'e1000', 2 ** 21, 3 * 2 ** 21, 2, 1, 'i440FX'].map(String),
  );
  await sh('box', 'setsid socat TCP-LISTEN:7000,fork EXEC:hostname >/dev/null 2>&1 &');
  await expect.poll(() => sh('attacker', ask('10.9.0.10', 7000)), patiently).toBe('box');

  await expect(sh('box', 'echo c >/proc/sysrq-trigger')).rejects.toThrow();
  await expect.poll(() => statesOf(events).at(-1), patiently).toBe('exited');
  await expect(oracle.exec('box', ['true'])).rejects.toMatchObject({
    code: 'guest-panicked',
    message: expect.stringContaining('kernel panic: sysrq triggered crash'),
    details: { log_tail: expect.stringContaining('</TASK>') },
  });
  expect(events).toContainEqual(
    expect.objectContaining({ type: 'notice', code: 'guest-panicked' }),
  );
  const { location, causes } = await sealed(job);
  expect(causes).toContain('poll-failed');
  expect(textOf(location, 'console/box', 'host')).toContain('Kernel panic - not syncing: sysrq');
});

test('a guest that panics while it boots fails with its console, and nothing is left', async () => {
  const image = `panics-${randomBytes(4).toString('hex')}`;
  const Image = (await findImage(engine, 'tools')).id;
  const donor = await engine.docker.createContainer({ Image, NetworkDisabled: true });
  await donor.commit({ repo: image, changes: 'CMD ["/sbin/init"]' });
  await donor.remove();
  onTestFinished(async () => {
    const form = (await listDisks(imageStore)).find(({ name }) => name.startsWith(image));
    for (const name of [form.tag, image]) await engine.docker.getImage(name).remove();
  });
  const { json } = await cli(['up', vmLab('panics', { image }), '--json']);
  expect(json).toMatchObject({ code: 'guest-panicked', details: { guest: 'box' } });
  expect(json.message).toContain('Attempted to kill init');
  expect(json.details.log_tail).toMatch(/Attempted to kill init|do_exit/);
  expect(await leftovers()).toEqual([]);
});
