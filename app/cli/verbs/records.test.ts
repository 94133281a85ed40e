import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shippedPath } from '../../../core/base/installation.ts';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';
import { scratchWith } from '../../../core/base/testing/scratch.ts';
import { takeLease } from '../../../core/runtime/lease.ts';

test('records are listed, and only old, ended ones are removed, on a yes', async () => {
  const scratch = await scratchWith({ 'sink/notes/todo.txt': 'not a record' });
  const sink = join(scratch, 'sink');
  const store = (folder: string, daysAgo: number) => {
    cpSync(shippedPath('core/storage/record/fixtures/record-v1'), folder, { recursive: true });
    const time = Date.now() / 1000 - daysAgo * 86_400;
    for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
      utimesSync(join(folder, name), time, time);
    }
  };
  for (const [id, days] of Object.entries({ old: 90, crashed: 80, leased: 70, new: 1 })) {
    store(join(sink, id), days);
  }
  rmSync(join(sink, 'crashed/manifests/host/seal.json'));
  mkdirSync(join(scratch, 'elsewhere'));
  store(join(scratch, 'elsewhere'), 100);
  symlinkSync(join(scratch, 'elsewhere'), join(sink, 'link'));
  const lease = await takeLease(
    { id: 'leased', project: 'leased', socket: null, starter: null },
    () => {},
  );
  const records = (...args: string[]) => {
    const env = { ...process.env, RANGE_STUDIO_EVIDENCE_SINK: sink };
    const argv = [CLI_SCRIPT, 'records', ...args, '--json'];
    return JSON.parse(String(spawnSync(process.execPath, argv, { env }).stdout));
  };

  expect(records('list').records.map(({ id, state }) => `${id} ${state}`)).toEqual([
    'old sealed',
    'crashed unsealed',
    'leased recording',
    'new sealed',
  ]);
  expect([
    records('remove', '--yes').code,
    records('remove', '--older-than', '30').code,
    records('remove', 'old', 'leased', '--yes').code,
    records('remove', '../elsewhere', '--yes').code,
  ]).toEqual(['no-records-chosen', 'not-confirmed', 'record-in-use', 'record-not-found']);
  expect(readdirSync(sink)).toHaveLength(6);
  expect(records('remove', '--older-than', '30', '--yes').removed).toHaveLength(2);
  expect(readdirSync(sink).sort()).toEqual(['leased', 'link', 'new', 'notes']);
  await lease.release();
});
