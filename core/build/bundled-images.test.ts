import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bundledImages, holdImages, releaseImages } from './bundled-images.ts';

test('a version 1 hold outlasts its folder and a later bundle there, until it is released', async () => {
  const cache = mkdtempSync(join(tmpdir(), 'holds-'));
  onTestFinished(() => rmSync(cache, { recursive: true }));
  cpSync(join(import.meta.dirname, 'fixtures', 'holds-v1'), cache, { recursive: true });
  vi.stubEnv('RANGE_STUDIO_BUILD_CACHE', cache);
  await holdImages('/bundles/lab', { guests: [{ image: { digest: 'later' } }] });
  expect([...(await bundledImages()).keys()].sort()).toEqual(['later', `sha256:${'1'.repeat(64)}`]);

  await expect(releaseImages('/bundles/moved')).rejects.toMatchObject({
    hint: expect.stringContaining('/bundles/lab'),
  });
  await releaseImages('/bundles/lab');
  expect((await bundledImages()).size).toBe(0);
});
