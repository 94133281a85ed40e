import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchHome } from '../../storage/vault/testing/sample.ts';
import { sampleLocation, sampleName } from './sample-location.ts';

test.each([
  ['web.1-a_b', 'web.1-a_b'],
  ['', 'sample-e3b0c442'],
  ['../é😀', expect.stringMatching(/^\.\.----[0-9a-f]{8}$/)],
])('the sample %j has a safe name of its own', (id, name) => {
  expect(sampleName(id)).toEqual(name);
});

test('a record goes beside its log, and a retry gets a folder of its own', async () => {
  const folder = scratchHome(onTestFinished);
  const log = join(folder, 'my run.v2.eval');
  const first = await sampleLocation(log, 'web', 3);
  expect(first).toBe(join(folder, 'my run.v2.evidence', 'web_3_1'));
  mkdirSync(first, { recursive: true });
  expect(await sampleLocation(pathToFileURL(log).href, 'web', 3)).toBe(first.replace(/1$/, '2'));
});

test('a log in a store that we cannot write to needs a sink', async () => {
  const log = 'gs://logs/run.eval';
  await expect(sampleLocation(log, 'web', 1)).rejects.toThrow('cannot be written beside');
  const sink = scratchHome(onTestFinished);
  vi.stubEnv('RANGE_STUDIO_EVIDENCE_SINK', sink);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await sampleLocation(log, 'web', 1)).toBe(join(sink, 'run.evidence', 'web_1_1'));
});
