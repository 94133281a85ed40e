import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { damagedJson, expectCoded } from '../base/testing/damage.ts';
import { openStore } from './location.ts';
import { descriptorOf, documentOf, jsonDocument, MEDIA } from './oci.ts';
import { partOf, readParts } from './published-build.ts';

const part = partOf(jsonDocument(MEDIA.build, {}), []);
const store = { readManifest: async () => part.bytes };
const partsListedAs = (size) => {
  const manifests = [{ mediaType: part.mediaType, digest: part.digest, size }];
  return readParts({ store, index: jsonDocument(MEDIA.index, { manifests }) });
};

test('manifests are held to the sizes that their index gives, and those to a total', async () => {
  expect((await partsListedAs(part.size)).artifact.digest).toBe(part.digest);
  await expect(partsListedAs(1)).rejects.toThrow('the wrong size');
  await expect(partsListedAs(2 ** 26)).rejects.toThrow('more than 32 MiB');
});

test('any damaged manifest is read, or refused with a code', async () => {
  const sample = JSON.parse(String(partOf(part.config, [part.config]).bytes));
  await expectCoded(damagedJson(sample), 100, (json) => {
    const damaged = documentOf(MEDIA.manifest, Buffer.from(json));
    const index = jsonDocument(MEDIA.index, { manifests: [descriptorOf(damaged)] });
    return readParts({ store: { readManifest: async () => damaged.bytes }, index });
  });
});

test('the limit on tags covers all their pages', async () => {
  const page = JSON.stringify({ tags: ['x'.repeat(2 ** 23)] });
  const link = '</v2/r/tags/list?last=x>; type="application/json"; rel="next"';
  const server = createServer((_, response) => response.setHeader('link', link).end(page));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const listing = openStore(`http://127.0.0.1:${server.address().port}/r`).listTags();
  await expect(listing).rejects.toThrow('over 32 MiB of tags');
});
