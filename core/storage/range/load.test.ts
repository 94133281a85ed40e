import { copyFile, mkdtemp, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../model/definition/limits.ts';
import { CORPUS, hasCorpus, SAMPLE } from '../../model/definition/testing/samples.ts';
import { planRange } from '../../model/plan/plan.ts';
import { planProblems } from '../../model/plan/realizable.ts';
import { inspectRange, loadRange } from './load.ts';

async function folderWith(files) {
  const folder = await mkdtemp(join(tmpdir(), 'range-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  return folder;
}

test.each([
  ['a broken reference', SAMPLE.replace(/network: \w+/, 'network: nowhere')],
  ['an unknown key', `${SAMPLE}\nsurprise: 1\n`],
])("%s in range.yaml does not hide a goal's error", async (_, text) => {
  const goal = '{id: a, type: flag, host: nobody, path: /f}';
  const challenges = `challenges: [{id: one, prompt: Go., goals: [${goal}]}]`;
  const folder = await folderWith({ 'range.yaml': text, 'challenges.yaml': challenges });
  const { reports, loaded } = await inspectRange(folder);
  expect(loaded).toBeUndefined();
  expect(reports[0].issues).toContainEqual(expect.objectContaining({ severity: 'error' }));
  expect(reports[1].issues).toMatchObject([{ message: expect.stringContaining('nobody') }]);
});

test('finds range.yml from its folder or a file beside it, and reads a version 1 studio file', async () => {
  const folder = await folderWith({ 'range.yml': SAMPLE });
  const studioFile = join(folder, 'range.studio.yaml');
  expect((await loadRange(folder)).studio).toEqual({ version: 1 });
  await copyFile(new URL('fixtures/range.studio.v1.yaml', import.meta.url), studioFile);
  const { file, studio, lineOf } = await loadRange(studioFile);
  expect(file).toBe(join(folder, 'range.yml'));
  expect(lineOf(['hosts', 1, 'image'])).toBe(20);
  expect(studio).toEqual({
    version: 1,
    positions: { web: { x: 120, y: -40.5 } },
    images: { 'ubuntu-noble': 'debian' },
    runtime: { web: 'vm' },
    build: { egress: true },
  });
});

test('a failure names the file and line at fault', async () => {
  const folder = await folderWith({ 'range.yaml': SAMPLE, 'range.studio.yaml': '\nversion: 2' });
  await expect(loadRange(folder)).rejects.toMatchObject({
    code: 'invalid-definition',
    details: {
      file: join(folder, 'range.studio.yaml'),
      line: 2,
      issues: [{ code: 'unsupported-version' }],
    },
  });
});

test('a missing or oversized definition is refused', async () => {
  const folder = await folderWith({ 'big.yaml': '' });
  await truncate(join(folder, 'big.yaml'), LIMITS.bytes + 1);
  await expect(loadRange(folder)).rejects.toMatchObject({ code: 'definition-not-found' });
  await expect(loadRange(join(folder, 'big.yaml'))).rejects.toMatchObject({
    code: 'file-too-large',
  });
});

describe.skipIf(!hasCorpus)('published definitions', () => {
  const issuesOf = async (name) =>
    (await inspectRange(`${CORPUS}/definitions/${name}`)).reports.flatMap(({ issues }) => issues);

  test.each([
    'dmz-pivot',
    'vulhub-zabbix',
    'kypo-demo',
    'defender-ops',
    'goad-light',
    'routing',
    'netsvc',
    'routed',
  ])('%s is valid and can be planned', async (name) => {
    const warnings = name === 'goad-light' ? Array(3).fill('dot-local-zone') : [];
    expect((await issuesOf(name)).map(({ code }) => code)).toEqual(warnings);
    const { range, challenges } = await loadRange(`${CORPUS}/definitions/${name}`);
    expect(planProblems(range)).toEqual([]);
    expect(planRange(range, { challenges }).guests.length).toBeGreaterThanOrEqual(
      range.hosts.length,
    );
  });

  test.each([
    [
      'broken-acl',
      ['acl-endpoint-unknown 12:26', 'acl-unattached-network 13:26', 'acl-same-segment 14:9'],
    ],
    [
      'broken-structural',
      [
        'invalid-cidr 5:24',
        'invalid-value 6:43',
        'missing-field 8:5',
        'unknown-key 10:5',
        'missing-field 12:5',
      ],
    ],
    ['broken-syntax', ['yaml-syntax 6:1']],
  ])('%s', async (name, expected) => {
    expect((await issuesOf(name)).map(({ code, line, col }) => `${code} ${line}:${col}`)).toEqual(
      expected,
    );
  });
});
