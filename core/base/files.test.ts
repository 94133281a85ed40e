import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { folderSink } from '../storage/folder/folder-sink.ts';
import { readItem } from '../storage/journal/read-item.ts';
import { scratchHome } from '../storage/vault/testing/sample.ts';
import { toFailure } from './errors.ts';
import { readAtMost, readJson, replaceJson, writePrivately } from './files.ts';
import { makeScratch, removeScratch } from './scratch.ts';
import { runPath, stateFolder } from './state-paths.ts';

const home = scratchHome(afterAll);

function pipeAt(...names) {
  execFileSync('mkfifo', [join(home, ...names)]);
  return join(home, ...names);
}

test('a file or a pipe is read up to its limit, and an endless device is given up', async () => {
  const file = join(home, 'five');
  writeFileSync(file, '12345');
  expect([String(await readAtMost(file, 5)), await readAtMost(file, 4)]).toEqual([
    '12345',
    undefined,
  ]);
  const pipe = pipeAt('fed');
  const [bytes] = await Promise.all([readAtMost(pipe, 5), writeFile(pipe, '12345')]);
  expect(String(bytes)).toBe('12345');
  expect(await readAtMost('/dev/zero', 100_000)).toBeUndefined();
});

test('what can hold a secret is private, in a folder or over a file that was not', async () => {
  const [state, record, exported] = [stateFolder(), join(home, 'shared', 'run'), join(home, 'out')];
  mkdirSync(state, { recursive: true });
  writeFileSync(exported, 'old');
  for (const open of [state, exported]) chmodSync(open, 0o755);
  await replaceJson(runPath('lab', 'run.json'), {});
  await folderSink(record).put('chunks/0.bin', Buffer.from('flag'));
  await writePrivately(exported, [Buffer.from('flag')]);
  const paths = [state, record, join(record, 'chunks/0.bin'), exported];
  expect(paths.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0, 0]);
});

test('a pipe in place of a state file or an item is not waited on', async () => {
  expect(await readJson(pipeAt('state.json'))).toBeUndefined();
  mkdirSync(join(home, 'items'));
  pipeAt('items', 'a'.repeat(64));
  await expect(readItem(home, 'a'.repeat(64))).rejects.toMatchObject({ code: 'item-unverified' });
});

test('a link to itself is a coded failure', async () => {
  symlinkSync('loop', join(home, 'loop'));
  expect((await readAtMost(join(home, 'loop'), 1).catch(toFailure)).code).toBe('invalid-path');
});

test("a scratch folder clears a dead process's, and leaves a live one's", async () => {
  const mine = makeScratch();
  const dead = join(mine, '..', `${process.pid}-earlier-abcdef`);
  mkdirSync(dead);
  await removeScratch(makeScratch());
  expect([existsSync(mine), existsSync(dead)]).toEqual([true, false]);
});

test('a scratch folder needs no usable home', async () => {
  vi.stubEnv('RANGE_STUDIO_HOME', '/dev/null');
  onTestFinished(() => vi.unstubAllEnvs());
  const folder = makeScratch();
  expect(existsSync(folder)).toBe(true);
  await removeScratch(folder);
});
