import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { projectFolder } from '../../core/model/definition/testing/compose-peer.ts';
import { loadRange } from '../../core/storage/range/load.ts';
import { readProject, writeProject } from '../../core/storage/workspace/import-project.ts';
import { requireTrust, trustedFolders } from './trust.ts';

test('a folder with recipes is asked about once, and version 1 answers are kept', async () => {
  const home = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  cpSync(join(import.meta.dirname, 'fixtures', 'home-v1'), home, { recursive: true });
  vi.stubEnv('RANGE_STUDIO_HOME', home);
  const example = shippedPath('examples', 'dmz-pivot');
  cpSync(example, join(home, 'copy'), { recursive: true });
  const copy = await loadRange(join(home, 'copy'));

  await requireTrust(await loadRange(example));
  await expect(requireTrust(copy)).rejects.toMatchObject({ code: 'folder-not-trusted' });
  await requireTrust(copy, true);
  await requireTrust(copy);
  expect(await trustedFolders()).toEqual(['/ranges/lab', expect.stringMatching(/copy$/)]);
});

test('an imported project with a Dockerfile is asked about', async () => {
  const folder = projectFolder({
    'compose.yaml': 'services: {a: {build: .}}',
    Dockerfile: 'FROM scratch',
  });
  vi.stubEnv('RANGE_STUDIO_HOME', join(folder, '..', 'home'));
  const range = await writeProject(
    await readProject(join(folder, 'compose.yaml')),
    join(folder, '..', 'range'),
  );
  await expect(requireTrust(await loadRange(range))).rejects.toMatchObject({
    code: 'folder-not-trusted',
    message: expect.stringContaining('project/Dockerfile'),
  });
});
