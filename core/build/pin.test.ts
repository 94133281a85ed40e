import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { makeScratch } from '../base/scratch.ts';
import { SAMPLE } from '../model/definition/testing/samples.ts';
import { findBuild } from './find-build.ts';
import { publishManifest } from './manifest.ts';
import { writePin } from './pin.ts';
import { prepare } from './prepare.ts';

test('a pulled build is not used by a folder that pins another', async () => {
  const folder = makeScratch();
  vi.stubEnv('RANGE_STUDIO_HOME', join(folder, 'home'));
  writeFileSync(join(folder, 'range.yaml'), SAMPLE);
  const prepared = await prepare({ path: folder });
  const { name: range, spec_hash } = prepared.plan.range;
  const [pulled, other] = ['a', 'b'].map((digit) => `${range}@sha256:${digit.repeat(64)}`);
  const manifest = { format_version: 1, range, spec_hash, base_images: {}, guests: {} };
  await publishManifest({ ...manifest, pulled: { reference: pulled, from: 'mirror' } });
  const isUsedWith = async (pin) => {
    await writePin(folder, pin);
    return (await findBuild({ ...prepared, imageStore: undefined })).manifest !== undefined;
  };
  expect([await isUsedWith(pulled), await isUsedWith(other)]).toEqual([true, false]);
  await publishManifest(manifest);
  expect(await isUsedWith(other)).toBe(true);
});
