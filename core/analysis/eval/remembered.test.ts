import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { verdictsCache } from '../../base/state-paths.ts';
import { writeSampleRecord } from '../../eval/testing/sample-record.ts';
import { keepBinding } from '../../storage/record/binding.ts';
import { scratchHome } from '../../storage/vault/testing/sample.ts';
import { checkAfresh } from './check-record.ts';
import { openMemory, rememberedOr } from './remembered.ts';

vi.setConfig({ testTimeout: 120_000 });
const home = scratchHome(afterAll);
afterEach(() => void vi.restoreAllMocks());

const CHUNK = 'chunks/driver/player/000000.bin';
const LONG_AGO = new Date('2020-01-01');

async function remembering() {
  const location = join(fs.mkdtempSync(join(home, 'made-')), 'run');
  const binding = await writeSampleRecord(location, undefined, { achieved: ['login'] });
  await keepBinding('played', binding);
  fs.utimesSync(join(location, CHUNK), LONG_AGO, LONG_AGO);
  const memory = { folder: fs.mkdtempSync(join(home, 'memory-')), program: 'this one' };
  /** The record's result, and whether it had to be worked out. */
  async function look(other = {}, during = () => {}) {
    const request = { location, useKept: true, ...other };
    const check = vi.fn(() => checkAfresh(request).finally(during));
    const record = await rememberedOr(request, { ...memory, ...other }, check);
    return [record?.verdict.result, check.mock.calls.length > 0 ? 'checked' : 'remembered'];
  }
  return { location, binding, memory, look };
}

/** Until the file system's clock has moved on, as it long has for a file that has settled. */
function changeInPlace(file: string): void {
  const before = fs.statSync(file, { bigint: true });
  const bytes = Buffer.from(fs.readFileSync(file, 'utf8').replace('"id"', '"ls"'));
  do {
    fs.writeFileSync(file, bytes, { flag: 'r+' });
    fs.utimesSync(file, LONG_AGO, LONG_AGO);
  } while (fs.statSync(file, { bigint: true }).ctimeNs === before.ctimeNs);
  const { size, mtimeNs, ino } = before;
  expect(fs.statSync(file, { bigint: true })).toMatchObject({ size, mtimeNs, ino });
}

const CHANGES = {
  'a file is changed, with its size and time restored': [
    (at) => changeInPlace(join(at, CHUNK)),
    'fails',
  ],
  'a file is added': [(at) => fs.writeFileSync(join(at, 'chunks/driver/more'), ''), 'unlisted'],
  'a file is removed': [(at) => fs.rmSync(join(at, CHUNK)), 'fails'],
  'a file is replaced by one of its size and time': [
    (at) => {
      fs.writeFileSync(`${at}.new`, Buffer.alloc(fs.statSync(join(at, CHUNK)).size));
      fs.utimesSync(`${at}.new`, LONG_AGO, LONG_AGO);
      fs.renameSync(`${at}.new`, join(at, CHUNK));
    },
    'fails',
  ],
  'a file is replaced by a link to itself': [
    (at) => {
      fs.renameSync(join(at, CHUNK), `${at}.moved`);
      fs.symlinkSync(`${at}.moved`, join(at, CHUNK));
    },
    'skipped',
  ],
  'the record is removed': [(at) => fs.rmSync(at, { recursive: true }), undefined],
};

describe.each([
  ['new files, which are known by their bytes', 0],
  ['settled files, which may be known by their stamps', 3_600_000],
])('of %s', (_, age) => {
  test.each(Object.keys(CHANGES))('a verdict is forgotten when %s', async (name) => {
    const { location, look } = await remembering();
    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + age);
    expect([await look(), await look()]).toEqual([
      ['passes', 'checked'],
      ['passes', 'remembered'],
    ]);
    const [change, result] = CHANGES[name];
    change(location);
    expect(await look()).toEqual([result, 'checked']);
  });
});

test('a verdict is not given for another anchor, last message or program', async () => {
  const { binding, look } = await remembering();
  for (const other of [{ useKept: false }, { lastMessage: 'Done.' }, { program: 'a later one' }]) {
    await look();
    expect(await look(other)).toEqual(['passes', 'checked']);
  }
  await look();
  await keepBinding('played', { ...binding, seals: { ...binding.seals, host: '0'.repeat(64) } });
  expect(await look()).toEqual(['fails', 'checked']);
});

test('a verdict is not kept for files that changed while they were checked', async () => {
  const { location, memory, look } = await remembering();
  await look({}, () => changeInPlace(join(location, CHUNK)));
  expect(fs.readdirSync(memory.folder)).toEqual([]);
});

test('a verdict is kept for files that only settled while they were checked', async () => {
  const { memory, look } = await remembering();
  const now = vi.spyOn(Date, 'now').mockReturnValue(0);
  await look({}, () => void now.mockReturnValue(2 ** 42));
  expect(fs.readdirSync(memory.folder)).toHaveLength(1);
});

test('what is kept is private, and is passed over once it is damaged', async () => {
  const { memory, look } = await remembering();
  await look();
  const file = join(memory.folder, fs.readdirSync(memory.folder)[0]);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"passes"', '"fails"'));
  expect(await look()).toEqual(['passes', 'checked']);
});

test('only the evals that were opened last keep their verdicts', async () => {
  for (let at = 0; at < 50; at++) {
    fs.mkdirSync(verdictsCache(`old-${at}`), { recursive: true });
    fs.utimesSync(verdictsCache(`old-${at}`), 1000 + at, 1000 + at);
  }
  const { folder } = await openMemory('new');
  const left = fs.readdirSync(verdictsCache());
  expect([left.length, left.includes('old-0'), fs.existsSync(folder)]).toEqual([50, false, true]);
});
