import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sampleWith } from '../model/definition/testing/samples.ts';
import { sharedKernelWarning } from '../model/plan/machine.ts';
import { prepare, requireRealizable } from './prepare.ts';

function folderWith(changes: object, studio = '') {
  const path = mkdtempSync(join(tmpdir(), 'range-studio-prepare-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  writeFileSync(join(path, 'range.yaml'), sampleWith(changes));
  writeFileSync(join(path, 'range.studio.yaml'), studio);
  return path;
}

const kinds = ({ plan }) => plan.guests.map(({ kind }) => kind).join(' ');

test('a guest\'s own kind beats "*", and --runtime beats both', async () => {
  const path = folderWith({}, 'runtime: {"*": vm, db: container}');
  const mixed = await prepare({ path });
  expect(kinds(mixed)).toBe('vm container vm vm');
  expect(sharedKernelWarning(mixed.plan)).toContain('(db)');
  const all = await prepare({ path, runtime: 'vm' });
  expect([kinds(all), sharedKernelWarning(all.plan)]).toEqual(['vm vm vm vm', undefined]);
});

test("a bundle's kinds cannot be changed", async () => {
  const path = join(import.meta.dirname, 'fixtures', 'bundle-v1');
  expect(kinds(await prepare({ path, runtime: 'container' }))).toBe('container');
  await expect(prepare({ path, runtime: 'vm' })).rejects.toMatchObject({
    code: 'bundle-runtime-fixed',
  });
});

test.each([
  [{ 'hosts.1.hardware.tpm': true }, { tpm: true, opaque: false }],
  [{ 'hosts.1.os.type': 'windows' }, { opaque: true, video: true }],
])('%o is refused for a container, and planned for a VM', async (changes, machine) => {
  const path = folderWith(changes);
  const asContainer = await prepare({ path });
  expect(() => requireRealizable(asContainer)).toThrow('which a container cannot do');
  const asVm = await prepare({ path, runtime: 'vm' });
  requireRealizable(asVm);
  expect(asVm.plan.guests[1].machine).toMatchObject(machine);
});

test('anything more for Windows is refused by name', async () => {
  const changes = { 'hosts.1.os.type': 'windows', 'hosts.1.provisioning': [{ recipe: 'r' }] };
  const prepared = await prepare({ path: folderWith(changes), runtime: 'vm' });
  expect(() => requireRealizable(prepared)).toThrow(/"db" runs Windows.*"provisioning"/);
});

test('an alias for an image that no guest has is warned of, and one that is used is not', async () => {
  const path = folderWith({ 'hosts.0.image': 'shop' });
  const { warnings } = await prepare({ path, images: { shop: 'debian', shpo: 'debian' } });
  expect(warnings).toEqual([expect.stringMatching(/^--image shpo=… changes nothing: .*shop/)]);
  expect((await prepare({ path, images: { '*': 'debian' } })).warnings).toEqual([]);
});
