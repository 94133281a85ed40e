import { appendFileSync, cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { shippedPath } from '../base/installation.ts';
import { projectFolder } from '../model/definition/testing/compose-peer.ts';
import { loadRange } from '../storage/range/load.ts';
import { readProject, writeProject } from '../storage/workspace/import-project.ts';
import { keepingTrust, requireTrust, trustedFolders } from './trust.ts';

const LAB = join(import.meta.dirname, '../../core/build/fixtures/lab');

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

test('version 2 answers are read', async () => {
  vi.stubEnv('RANGE_STUDIO_HOME', join(import.meta.dirname, 'fixtures', 'home-v2'));
  expect(await trustedFolders()).toEqual(['/ranges/lab', '/ranges/shop']);
});

test.each([
  ['recipes/note/run.sh', 'note'],
  ['goals/lib/text.ts', 'goals/'],
  ['site/setup.sh', 'site/Dockerfile'],
])('a change to %s is asked about, unless it was saved in the studio', async (file, name) => {
  const folder = projectFolder({
    'range.studio.yaml': 'version: 1\ncontainers: { box: { build: { context: site } } }',
    'challenges.yaml': 'challenges: [{ id: c, prompt: Go., goals: [{ id: g, type: mine }] }]',
    'goals/mine.ts': '',
    'goals/lib/text.ts': '',
    'site/Dockerfile': 'FROM scratch',
    'site/setup.sh': '',
  });
  cpSync(LAB, folder, { recursive: true });
  const home = projectFolder({
    'state/trusted-folders.json': JSON.stringify({ version: 1, folders: [realpathSync(folder)] }),
  });
  vi.stubEnv('RANGE_STUDIO_HOME', home);
  const ask = async (agrees?: boolean) => requireTrust(await loadRange(folder), agrees);
  const edit = async () => appendFileSync(join(folder, file), '\n');

  await ask();
  await keepingTrust(folder, edit);
  await ask();
  await edit();
  await keepingTrust(folder, edit);
  await expect(ask()).rejects.toThrow(`Changed since you trusted it: ${name}.`);
  await ask(true);
  await ask();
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
