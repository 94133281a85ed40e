import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { listLeases } from './lease.ts';
import { eventReader, listRuns } from './run-store.ts';

test('a version 1 run, its events and its lease still open', async () => {
  vi.stubEnv('RANGE_STUDIO_HOME', join(import.meta.dirname, 'fixtures', 'home-v1'));
  const [run] = await listRuns();
  expect(run).toMatchObject({ range: 'lab', mode: 'run', status: 'finished', failure: null });
  const read = eventReader(run.id);
  expect((await read()).slice(-2)).toMatchObject([{ type: 'sealed' }, { status: 'finished' }]);
  expect(await read()).toBeUndefined();
  expect(await listLeases()).toMatchObject([{ id: run.id, project: run.project, abandoned: true }]);
});
