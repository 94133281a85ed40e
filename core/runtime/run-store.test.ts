import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratchWith } from '../base/testing/scratch.ts';
import { writeStoredEval } from '../eval/testing/stored-eval.ts';
import { attemptRunId } from '../format/eval/stored.ts';
import { endAttempt } from '../storage/eval/eval-store.ts';
import { listLeases } from './lease.ts';
import { eventReader, forgetOldRuns, listRuns } from './run-store.ts';

test('a version 1 run, its events and its lease still open', async () => {
  vi.stubEnv('RANGE_STUDIO_HOME', join(import.meta.dirname, 'fixtures', 'home-v1'));
  const [run] = await listRuns();
  expect(run).toMatchObject({ range: 'lab', mode: 'run', status: 'finished', failure: null });
  const read = eventReader(run.id);
  expect((await read()).slice(-2)).toMatchObject([{ type: 'sealed' }, { status: 'finished' }]);
  expect(await read()).toBeUndefined();
  expect(await listLeases()).toMatchObject([{ id: run.id, project: run.project, abandoned: true }]);
});

test('a slow run outlasts 200 that started later, and so does one whose eval awaits its result', async () => {
  const run = (id: string, started: number, ended: number) => [
    `state/runs/${id}/run.json`,
    JSON.stringify({ version: 1, id, status: 'finished', started, ended }),
  ];
  const quick = Array.from({ length: 200 }, (_, at) => run(`quick-${at}`, 10 + at, 11 + at));
  const others = [run('slow', 1, 1000), run('sweep-1', 2, 3)];
  await scratchWith(Object.fromEntries([...quick, ...others]));
  const sketch = { id: 'sweep', epochs: 1, status: 'crashed', play: () => ({ isOpen: true }) };
  const [place] = (await writeStoredEval(sketch)).places;
  const oldest = async () => {
    await forgetOldRuns();
    return (await listRuns()).slice(198).map(({ id }) => id);
  };

  expect(await oldest()).toEqual(['quick-1', attemptRunId(place), 'slow']);
  await endAttempt(place, { score: 1 });
  expect(await oldest()).toEqual(['quick-1', 'slow']);
});
