import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { entryRows } from '../format/journal/describe.ts';
import { lifecycle } from '../format/journal/entry.ts';
import { folderSource } from '../storage/folder/folder-source.ts';
import { Journal } from '../storage/journal/journal.ts';
import { scratchHome } from '../storage/vault/testing/sample.ts';
import { checkVault } from '../verify/testing/check.ts';
import { claimApproval, decideApproval, findApproval, requestId } from './approvals.ts';

const COMMAND = 'rm -rf /srv';
const ID = requestId('box', COMMAND);
let journal: Journal;
beforeEach(() => {
  journal = new Journal(join(scratchHome(onTestFinished), 'lab'));
});

const file = () => join(journal.folder, 'journal.jsonl');
const claim = () => claimApproval(journal, 'box', COMMAND);
const decide = (state, more = {}) =>
  decideApproval(journal, ID, { state, by: 'ana', via: 'cli', ...more });
const problems = async () =>
  (await checkVault(folderSource(journal.folder), 'journal')).report.problems;
const use = () =>
  journal.append({
    kind: 'approval',
    data: { state: 'consumed', request_id: ID, clone: 'box', command: COMMAND },
  });

test('a withdrawn grant runs nothing, and a use of it fails verification', async () => {
  await claim();
  await expect(decide('withdrawn')).rejects.toMatchObject({ code: 'not-approved' });
  await decide('granted');
  expect(await decide('withdrawn')).toMatchObject({ status: 'withdrawn', by: 'ana' });
  expect(await claim()).toBe(false);
  expect(await problems()).toEqual([]);
  await use();
  expect(await problems()).toMatchObject([{ kind: 'approval-ungranted', entry: 5 }]);
});

test('a grant does not outlive a teardown', async () => {
  await claim();
  await decide('granted');
  await journal.append(lifecycle('teardown'), lifecycle('provision'));
  expect(await claim()).toBe(false);
});

test('a journal from when grants did outlive one still verifies', async () => {
  await claim();
  await decide('granted');
  await journal.append(lifecycle('teardown'), lifecycle('provision'));
  await use();
  expect(await problems()).toEqual([]);
});

test('a decision is for the request that was seen, not the next for the same command', async () => {
  await claim();
  const { request_seq } = await findApproval(journal, ID);
  await decide('granted', { request_seq });
  expect([await claim(), await claim()]).toEqual([true, false]);
  await expect(decide('granted', { request_seq })).rejects.toMatchObject({ code: 'not-pending' });
  expect(await claim()).toBe(false);
});

test("a decision's row names its command, though another tool's entry does not", async () => {
  await claim();
  await journal.append({ kind: 'approval', data: { state: 'granted', request_id: ID } });
  expect(entryRows(await journal.entries())[1]).toMatchObject({
    clone: 'box',
    text: COMMAND,
    outcome: 'granted',
  });
});

test.each([
  ['cut', (line) => line.slice(0, 40), 'it is not JSON', 'damaged'],
  ['edited', (line) => line.replace('consumed', 'consumes'), 'does not match its hash', 'approval'],
])('a used grant does not come back when its line is %s', async (_, damage, words, label) => {
  await claim();
  await decide('granted');
  await claim();
  await journal.append(lifecycle('later'));
  const lines = readFileSync(file(), 'utf8').split('\n');
  writeFileSync(file(), lines.with(2, damage(lines[2])).join('\n'));
  await expect(claim()).rejects.toMatchObject({
    code: 'journal-damaged',
    message: expect.stringMatching(new RegExp(`at line 3: .*${words}`)),
  });
  expect(entryRows(await journal.lines()).slice(2)).toMatchObject([
    { position: 3, label },
    { position: 4, label: 'later' },
  ]);
});

test('a line torn by a crash holds up no approval', async () => {
  await claim();
  appendFileSync(file(), '{"clone":nu');
  await decide('granted');
  expect(await claim()).toBe(true);
});
