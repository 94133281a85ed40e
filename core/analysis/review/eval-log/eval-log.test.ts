import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { encodeText } from '../../../base/decode.ts';
import { sealsFromText } from '../../../format/record/binding.ts';
import { scratchHome } from '../../../storage/vault/testing/sample.ts';
import { isContradiction } from '../../../verify/pass-rule.ts';
import { readEval } from '../../eval/open-eval.ts';
import { companionsIn } from '../companions.ts';
import { anchorText } from '../studio.ts';
import { readBindings } from './eval-log.ts';
import { logFixture, writeLogs } from './testing/sample-log.ts';

async function contradictions(log: string) {
  const { problems } = await readEval(log);
  // The third sample, which ran in no range, has no record.
  const ours = problems.filter((one) => isContradiction(one) && one.sample !== 'unbound');
  return ours.map(({ sample, kind }) => [sample, kind]);
}

test("an agent's submitted answer is its last word, as it is for the scorer", async () => {
  const log = join(scratchHome(onTestFinished), 'submitted.json');
  const text = readFileSync(logFixture('run.json'), 'utf8');
  writeFileSync(log, text.replaceAll('"completion": ""', '"completion": "All goals are met."'));
  expect((await readBindings(log))[0].lastMessage).toBe('All goals are met.');
});

test('both formats give the same samples, however the JSON was saved', async () => {
  const samples = await readBindings(logFixture('run.eval'));
  expect(samples).toMatchObject([
    { location: '/logs/run.evidence/lab_1_1', lastMessage: 'It said "NaN". Task complete.' },
    { location: '/logs/run.evidence/small_1_1' },
  ]);
  const saved = join(scratchHome(onTestFinished), 'saved.txt');
  const text = readFileSync(logFixture('run.json'), 'utf8').replaceAll('\n', '\r\n');
  for (const encoding of ['utf-8', 'utf-16le'] as const) {
    writeFileSync(saved, encodeText(text, { encoding, hasByteOrderMark: true }));
    expect(await readBindings(saved)).toEqual(samples);
  }
});

test('a log finds its records, also once renamed, and shows one swapped and one lost', async () => {
  const folder = scratchHome(onTestFinished);
  const { lab, small, log } = writeLogs(folder);
  const renamed = join(folder, 'run (1).eval');
  renameSync(log, renamed);
  expect(await anchorText(renamed)).toBeUndefined();
  expect(await contradictions(renamed)).toEqual([]);
  rmSync(lab, { recursive: true });
  renameSync(small, lab);
  expect(await contradictions(renamed)).toEqual([
    ['lab', 'record-replaced'],
    ['small', 'record-missing'],
  ]);
});

test('a folder that holds a log and its records is held to that log', async () => {
  const folder = join(scratchHome(onTestFinished), 'sent');
  const { log } = writeLogs(folder);
  expect(await companionsIn(folder)).toContainEqual({ kind: 'eval', path: log });
});

test('a log that came alone is an anchor for the record that it names', async () => {
  const [, small] = (await readBindings(logFixture('run.eval'))) ?? [];
  const text = (await anchorText(logFixture('run.eval'))) ?? '';
  expect(sealsFromText(text, 'C:\\sent\\small_1_1')).toEqual(small.seals);
  expect(() => sealsFromText(text, '/sent/other')).toThrow('has a record named "other"');
});

test.each([
  ['cut short', 'run.eval', (text) => text.slice(0, 3000), 'invalid-eval-log'],
  ['cut short', 'run.json', (text) => text.slice(0, 9000), 'invalid-eval-log'],
  [
    'naming a parent folder',
    'run.json',
    (text) => text.replaceAll('lab_1_1', '..'),
    'invalid-eval-log',
  ],
  [
    'of another kind of eval',
    'run.json',
    (text) => text.replaceAll('inspect_ranges:', ''),
    'no-binding',
  ],
] as const)('a log %s is refused (%s)', async (_, name, change, code) => {
  const file = join(scratchHome(onTestFinished), name);
  writeFileSync(file, change(readFileSync(logFixture(name), 'latin1')), 'latin1');
  await expect(readBindings(file)).rejects.toMatchObject({ code });
});
