import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';
import { scratchWith } from '../../../core/base/testing/scratch.ts';
import { saveRun } from '../../../core/runtime/run-store.ts';

test('`down` fails for a run whose record is unsealed, and says why', async () => {
  const home = await scratchWith({});
  vi.stubEnv('RANGE_STUDIO_HOME', home).stubEnv('DOCKER_HOST', `unix://${home}/no.sock`);
  await saveRun({
    id: 'lab-1',
    project: 'lab',
    mode: 'run',
    range: 'lab',
    path: join(home, 'range.yaml'),
    status: 'failed',
    owner_pid: process.pid,
    started: 1,
    ended: 2,
    evidence: join(home, 'record'),
    failure: { code: 'record-unsealed', message: 'It could not be sealed.', hint: 'Make room.' },
    engine: null,
  });
  const down = (project: string) =>
    spawnSync(process.execPath, [CLI_SCRIPT, 'down', project], { encoding: 'utf8' });
  expect(down('lab')).toMatchObject({
    status: 1,
    stdout: 'lab is down, and failed. It could not be sealed. Make room.\n',
  });
  expect(down('other').status).toBe(0);
});
