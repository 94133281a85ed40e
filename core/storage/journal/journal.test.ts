import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { lifecycle } from '../../format/journal/entry.ts';
import { canonicalText } from '../../format/journal/exact-json.ts';
import { checkVault } from '../../verify/testing/check.ts';
import { folderSource } from '../folder/folder-source.ts';
import { scratchHome } from '../vault/testing/sample.ts';
import { Journal } from './journal.ts';

const newJournal = () => new Journal(join(scratchHome(onTestFinished), 'lab'));
const fileOf = ({ folder }) => join(folder, 'journal.jsonl');
const check = async ({ folder }) => (await checkVault(folderSource(folder), 'journal')).report;

test.each([
  [
    '{"b": 1.0, "a": 1, "c": 1E2, "d": -0, "e": 0.00001}',
    '{"a":1,"b":1.0,"c":100.0,"d":0,"e":1e-05}',
  ],
  [
    '[123456789012345678901234567890, "1.0", "\\"1"]',
    '[123456789012345678901234567890,"1.0","\\"1"]',
  ],
  [
    '{"😀": 1, "～": 2, "__proto__": {}, "10": 0, "9": 0}',
    '{"10":0,"9":0,"__proto__":{},"\\uff5e":2,"\\ud83d\\ude00":1}',
  ],
  ['{"path": "\\udcff"}\r', '{"path":"\\udcff"}'],
])('%s has one canonical form', (text, canonical) => {
  expect(canonicalText(text)).toBe(canonical);
});

test('writers in several processes, one of them killed, lose no acknowledged entry', async () => {
  const journal = newJournal();
  const script = `
    const { Journal } = await import(${JSON.stringify(import.meta.resolve('./journal.ts'))});
    const [folder, writer, count] = process.argv.slice(1);
    const journal = new Journal(folder);
    for (let n = 0; n < count; n++) {
      await journal.append({ kind: 'note', data: { id: writer + n } });
      console.log(writer + n);
    }`;
  const acknowledged: string[] = [];
  const writers = Object.entries({ a: 15, b: 15, doomed: 10_000 }).map(([name, count]) => {
    const child = spawn(process.execPath, ['-e', script, journal.folder, name, String(count)]);
    child.stdout.on('data', (text) => {
      acknowledged.push(...String(text).trim().split('\n'));
      if (acknowledged.includes('doomed5') && name === 'doomed') child.kill('SIGKILL');
    });
    return once(child, 'close');
  });
  await Promise.all(writers);
  await journal.append(lifecycle('last'));
  expect(acknowledged.length).toBeGreaterThanOrEqual(36);
  expect((await journal.entries()).map(({ data }) => data.id)).toEqual(
    expect.arrayContaining(acknowledged),
  );
  expect((await check(journal)).problems).toEqual([]);
}, 60_000);

test.each([20, 50_000])(
  'a torn line of %i bytes is set aside, and that is recorded',
  async (length) => {
    const journal = newJournal();
    await journal.append(lifecycle('first', { long: 'é'.repeat(9000) }));
    const torn = '{"clone":null,"da'.padEnd(length, 'x');
    appendFileSync(fileOf(journal), torn);
    expect((await check(journal)).first_break).toMatchObject({ kind: 'not-json', entry: 2 });
    await journal.append(lifecycle('next'));
    const [, note, next] = await journal.entries();
    expect([note.data.path, next.data.event]).toEqual(['range-studio/torn-line', 'next']);
    expect(readFileSync(join(journal.folder, 'items', note.items.content), 'utf8')).toBe(torn);
    expect(await check(journal)).toMatchObject({ problems: [], entries: 3 });
  },
);

test('an entry that lost only its newline is kept', async () => {
  const journal = newJournal();
  await journal.append(lifecycle('first'));
  truncateSync(fileOf(journal), statSync(fileOf(journal)).size - 1);
  await journal.append(lifecycle('next'));
  expect(await check(journal)).toMatchObject({ problems: [], entries: 2 });
});

test('an item named by a path is missing, whatever is at that path', async () => {
  const journal = newJournal();
  await journal.append({ kind: 'artifact', data: {}, items: { content: '../journal.jsonl' } });
  expect((await check(journal)).first_break?.kind).toBe('item-missing');
});
