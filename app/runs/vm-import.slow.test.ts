import { randomBytes } from 'node:crypto';
import { statSync, truncateSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { fileDigest } from '../../core/build/recipe-bundle.ts';
import { findImage } from '../../core/runtime/docker/images/find-image.ts';
import { cloudImage, madeDisk } from '../testing/disks.ts';
import {
  boot,
  cli,
  cliJson,
  engine,
  host,
  lab,
  leftovers,
  recipe,
  writeRange,
} from '../testing/harness.ts';
import { linesOf } from '../testing/records.ts';

const patient = { readinessSeconds: 1500 };
const resources = { cpus: 1, memory_mb: 512 };
const studio = {
  'range.studio.yaml': 'runtime: {"*": vm, attacker: container}\nbuild: {egress: false}\n',
};
const names: string[] = [];
// Forced, since a build's capture may still stand on one. The harness removes that afterwards.
afterAll(() =>
  Promise.all(names.map((name) => engine.docker.getImage(name).remove({ force: true }))),
);

async function imported(file: string) {
  const name = `disk-${randomBytes(4).toString('hex')}`;
  const result = await cliJson('images', 'import', file, '--name', name);
  names.push(name);
  return result;
}

const SOME_DATA = 'head -c 4M /dev/urandom | base64 >raw';

test.each([
  [
    'a backing file',
    'image-names-other-file',
    'qemu-img create -qu -f qcow2 -F raw -b /tmp/other disk.qcow2 1G',
  ],
  [
    'an external data file',
    'image-names-other-file',
    'qemu-img create -q -f qcow2 -o data_file=/tmp/other disk.qcow2 1G',
  ],
  ['a raw disk', 'image-not-qcow2', 'head -c 1M /dev/zero >disk.qcow2'],
  ['half a download', 'image-corrupt', `${SOME_DATA}; qemu-img convert -O qcow2 raw disk.qcow2`],
  [
    'half a compressed download',
    'image-corrupt',
    `${SOME_DATA}; qemu-img convert -c -O qcow2 raw disk.qcow2`,
  ],
])('%s is refused as %s, and leaves no image', async (what, code, script) => {
  const file = await madeDisk('refused', script);
  if (what.startsWith('half')) truncateSync(file, statSync(file).size >> 1);
  expect(await cli(['images', 'import', file, '--json'])).toMatchObject({
    status: 1,
    json: { code },
  });
  expect([await findImage(engine, 'refused'), await leftovers()]).toEqual([undefined, []]);
});

test.each([
  ['holds no system', 'guest-not-bootable', '600', ''],
  // A boot sector that jumps to itself.
  ['never boots', 'readiness-timeout', '45', "printf '\\353\\376%508s\\125\\252' '' >raw;"],
])('a disk that %s fails as %s, with its console', async (_, code, seconds, bootSector) => {
  const script = `${bootSector} truncate -s 64M raw; qemu-img convert -O qcow2 raw disk.qcow2`;
  const { name: image } = await imported(await madeDisk('blank', script));
  const folder = writeRange(lab('blank', { hosts: [host('box', 'lab', { image })] }), studio);
  const { json } = await cli(['up', folder, '--readiness-timeout', seconds, '--json']);
  expect(json).toMatchObject({
    code,
    details: { log_tail: expect.stringContaining('Booting from') },
  });
  expect((await cli(['up', folder, '--runtime', 'container', '--json'])).json.code).toBe(
    'image-needs-vm',
  );
  expect(await leftovers()).toEqual([]);
});

test('a cloud image is configured at each boot, built on, and given its further disks', async () => {
  const file = await cloudImage();
  const { name: image, sha256 } = await imported(file);
  expect(sha256).toBe(await fileDigest(file));
  const data = await madeDisk('data', 'echo cargo >raw; qemu-img convert -O qcow2 raw disk.qcow2');
  const box = host('box', [{ network: 'lab', ip: '10.9.0.77' }], {
    image,
    resources,
    hostname: 'cloudy',
    provisioning: [{ recipe: 'note' }],
    hardware: { disks: [{ source: (await imported(data)).name }] },
  });
  const note = recipe('note', `"$IR_EXEC" -- sh -c 'echo built >/root/note'`);
  const folder = writeRange(lab('cloud', { hosts: [box] }), { ...studio, ...note });
  await cliJson('build', folder, '--readiness-timeout', '1500');

  const { sh, job } = await boot(folder, patient);
  expect(
    await sh(
      'box',
      'hostname; cat /root/note; head -n 1 /dev/vdb; cat /var/lib/cloud/instance/datasource',
    ),
  ).toMatch(/^cloudy\nbuilt\ncargo\nDataSourceNoCloud/);
  expect(await sh('attacker', 'socat -T 60 -u TCP:10.9.0.77:7000 -')).toBe('appliance');
  const { location, seals } = await job.stop();
  expect((await verifyLocation(location, { expectSeals: seals })).badges.coverage).toBe('full');
  const { images } = await cliJson('images', 'list');
  expect(images).toContainEqual(
    expect.objectContaining({ name: image, kind: 'imported', reclaimable: false }),
  );
});

test('an opaque disk is ready when its port opens, and a Windows one when it runs', async () => {
  const { name: image } = await imported(await cloudImage());
  const hosts = [
    host('box', [{ network: 'lab', ip: '10.9.0.50' }], {
      image,
      resources,
      opaque: true,
      hardware: { firmware: 'uefi' },
      readiness: { tcp: 7000, timeout: 1500 },
    }),
    // It stands in for Windows only as far as the firmware, which refuses its unsigned loader.
    host('desk', 'lab', {
      image,
      resources,
      os: { type: 'windows', version: '11' },
      hardware: { firmware: 'uefi-secure', tpm: true },
    }),
  ];
  const networks = [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated', dhcp: true }];
  const { sh, oracle, job, events } = await boot(
    writeRange(lab('opaque', { hosts, networks }), studio),
    patient,
  );
  expect(await sh('attacker', 'socat -T 60 -u TCP:10.9.0.50:7000 -')).toBe('appliance');
  await expect(oracle.exec('box', ['id'])).rejects.toMatchObject({ code: 'guest-opaque' });
  const desk = () =>
    events
      .filter(({ name }) => name === 'desk')
      .map(({ text }) => text)
      .join('');
  await expect.poll(desk, { timeout: 600_000 }).toContain('Access Denied');

  const { location, seals } = await job.stop();
  const reasons = ['box', 'desk'].map((name) => linesOf(location, `exec-meta/${name}`)[0].reason);
  expect(reasons).toEqual(['guest-opaque', 'os-windows']);
  const { coverage } = await verifyLocation(location, { expectSeals: seals });
  expect(coverage.unobserved.map(({ stream }) => stream)).toEqual(['exec/box', 'exec/desk']);
});
