import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeBundle } from './bundle.ts';
import { prepare } from './prepare.ts';
import { pinnedDigests } from './run-images.ts';

const path = join(import.meta.dirname, 'fixtures', 'bundle-v1');

test('a version 1 bundle still pins its images, with no build at hand', async () => {
  const digests = await pinnedDigests(await prepare({ path }), undefined);
  expect([...digests]).toEqual([['box', { id: expect.stringMatching(/^sha256:[0-9a-f]{64}$/) }]]);
});

test("a bundle's images cannot be swapped", async () => {
  await expect(prepare({ path, images: { '*': 'debian' } })).rejects.toMatchObject({
    code: 'bundle-images-fixed',
  });
});

test('a bundle carries goal types and exploits, and notices a change to them', async () => {
  const source = mkdtempSync(join(tmpdir(), 'bundle-'));
  onTestFinished(() => rmSync(source, { recursive: true }));
  cpSync(join(path, 'range.yaml'), join(source, 'range.yaml'));
  for (const folder of ['goals', 'exploits']) mkdirSync(join(source, folder));
  writeFileSync(join(source, 'goals/mine.ts'), 'export default { compare: () => true };');
  writeFileSync(join(source, 'exploits/Open Door.sh'), 'exit 0');
  const challenges = 'challenges: [{ id: c, prompt: Go., goals: [{ id: g, type: mine }] }]';
  writeFileSync(join(source, 'challenges.yaml'), challenges);
  const prepared = await prepare({ path: source });
  const { loaded, plan } = prepared;
  const bundle = join(source, 'out');
  await writeBundle(bundle, prepared, plan);

  expect((await prepare({ path: bundle })).loaded.challenges).toEqual(loaded.challenges);
  expect(readFileSync(join(bundle, 'exploits/Open Door.sh'), 'utf8')).toBe('exit 0');
  writeFileSync(join(bundle, 'goals/other.ts'), '');
  await expect(prepare({ path: bundle })).rejects.toThrow('goals/other.ts was added');
  writeFileSync(join(bundle, 'goals/mine.ts'), '');
  await expect(prepare({ path: bundle })).rejects.toThrow('goals/mine.ts has another digest');
});
