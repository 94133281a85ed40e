import { expect, onTestFinished, test } from 'vitest';
import { scratchWith } from '../base/testing/scratch.ts';
import { findLiveRun, projectNamed } from './find-run.ts';
import { takeLease } from './lease.ts';
import { saveRun } from './run-store.ts';

const FIRST = 'ir-lab-0123456789ab';
const EDITED = 'ir-lab-ba9876543210';

async function running(project, path = '/ranges/one/range.yaml') {
  const id = `run-of-${project}`;
  const lease = await takeLease({ id, project, socket: 'unused', starter: null }, () => {});
  onTestFinished(() => lease.release());
  await saveRun({ id, project, range: 'lab', path, status: 'running', started: 1 });
}

test.each(['lab', '/ranges/one', '/ranges/one/', '/ranges/one/range.yaml'])(
  '%s names the run with the usual name, and not a named copy',
  async (name) => {
    await scratchWith();
    await running('copy');
    expect(await projectNamed(name)).toBe(name);
    await running(FIRST);
    expect((await findLiveRun(name)).project).toBe(FIRST);
  },
);

test('two ranges of one name are told apart by their folders', async () => {
  await scratchWith();
  await running(FIRST);
  await running(EDITED, '/ranges/two/range.yaml');
  await expect(projectNamed('lab')).rejects.toMatchObject({ code: 'ambiguous-project' });
  expect(await projectNamed('/ranges/two')).toBe(EDITED);
});

test('taking a past project down again does not reach a running range of that name', async () => {
  await scratchWith();
  await saveRun({ id: 'past', project: 'lab', range: 'lab', status: 'finished', started: 0 });
  await running(FIRST);
  expect(await projectNamed('lab')).toBe('lab');
});
