import { join } from 'node:path';
import { expect, test } from 'vitest';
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
