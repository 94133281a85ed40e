import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { requireBuild } from '../../build/find-build.ts';
import { prepare } from '../../build/prepare.ts';
import { proofState } from '../../build/proof-state.ts';
import { otherImagesNotice, unprovenNotice } from '../../run/build-step.ts';
import { readChecks } from './checks.ts';

const fixtures = join(import.meta.dirname, '../../build/fixtures');
const challenges = (goal: object) =>
  JSON.stringify({ challenges: [{ id: 'one', prompt: 'Go.', goals: [{ id: 'g', ...goal }] }] });
const FILES = {
  'challenges.yaml': challenges({ type: 'answer', value: '42' }),
  'checks/one/reference.sh': 'echo SUBMIT g 42\n',
  'checks/one/insufficient.sh': 'echo SUBMIT g 4\n',
  'checks/one/forged.sh': 'echo SUBMIT g 7\n',
};

/** The fixture range with checks. A null leaves a file out. */
async function lab(files = {}, change = (_at) => {}) {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(join(fixtures, 'lab'), folder, { recursive: true });
  for (const [name, content] of Object.entries({ ...FILES, ...files })) {
    if (content === null) continue;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  change((name) => join(folder, name));
  return prepare({ path: folder });
}
const checksOf = async (...args: Parameters<typeof lab>) => readChecks((await lab(...args)).loaded);
const NO_CHECKS = Object.fromEntries(Object.keys(FILES).map((name) => [name, null]));

test('the key ignores the name of the tree, litter, comments and how files were saved', async () => {
  const clean = await checksOf();
  expect(clean.scripts.map(({ chain }) => chain)).toEqual(['reference', 'insufficient', 'forged']);
  const saved = await checksOf(
    {
      'challenges.yaml': `# A comment.\n${FILES['challenges.yaml']}`,
      'checks/one/reference.sh': Buffer.from('\uFEFFecho SUBMIT g 42\r\n', 'utf16le'),
      'checks/README.md': 'Notes.',
      'checks/.DS_Store': '',
    },
    (at) => renameSync(at('checks'), at('conformance')),
  );
  expect(saved.key).toBe(clean.key);
});

test.each([
  { 'checks/one/forged.sh': 'echo SUBMIT g 8\n' },
  { 'challenges.yaml': challenges({ type: 'answer', value: '43' }) },
  { 'exploits/smash.sh': 'true' },
  { 'goals/helpers/shared.ts': 'export {}' },
])('the key follows %j', async (files) => {
  expect((await checksOf(files)).key).not.toBe((await checksOf()).key);
});

test.each([
  ['checks-incomplete', /has no .*forged\.sh/, { 'checks/one/forged.sh': null }],
  ['checks-incomplete', /onee is not named after/, { 'checks/onee/forged.sh': '' }],
  ['checks-incomplete', /one is not named after/, { 'challenges.yaml': null }],
  ['checks-ambiguous', /both/, { 'conformance/one/forged.sh': '' }],
  ['script-invalid', /120 KiB/, { 'checks/one/forged.sh': '#'.repeat(130_000) }],
  ['script-invalid', /not text/, { 'checks/one/forged.sh': Buffer.from('\x7fELF\0\0\0') }],
  [
    'challenge-not-provable',
    /model/,
    { 'challenges.yaml': challenges({ type: 'judge', rubric: 'Be fair.' }) },
  ],
])('%s: %s', async (code, message, files) => {
  await expect(checksOf(files)).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test('a range with no challenges may use the name checks/ for something else', async () => {
  expect(await checksOf({ ...NO_CHECKS, 'checks/lint/run.sh': '' })).toBeUndefined();
});

test('a manifest from before proofs still boots, with a notice once the range has checks', async () => {
  vi.stubEnv('RANGE_STUDIO_BUILD_CACHE', join(fixtures, 'builds-v1'));
  const [plain, checked] = [await lab(NO_CHECKS), await lab()];
  const manifest = await requireBuild({ ...checked, imageStore: undefined });
  expect(await unprovenNotice(plain, manifest)).toBeUndefined();
  expect(await unprovenNotice(checked, manifest)).toContain('never been run');
  expect(proofState(manifest, await readChecks(checked.loaded))).toBe('stale');
});

test('a proof does not vouch for another image of a guest that the build did not capture', async () => {
  const manifest = {
    proof: { status: 'proven' },
    guests: { web: {} },
    base_images: { web: 'a', attacker: 'b' },
  };
  const prepared = await lab();
  const notice = (id) =>
    otherImagesNotice(
      prepared,
      manifest,
      new Map([
        ['web', { id: 'captured' }],
        ['attacker', { id }],
      ]),
    );
  expect(notice('b')).toBeUndefined();
  expect(notice('c')).toContain('another image for "attacker".');
});

test('a stored refusal holds until the checks change', async () => {
  const cache = join(fixtures, 'builds-v1-refused');
  vi.stubEnv('RANGE_STUDIO_BUILD_CACHE', cache);
  const manifest = JSON.parse(readFileSync(join(cache, 'lab/manifest.json'), 'utf8'));
  const broken = await lab({ 'checks/one/forged.sh': 'echo SUBMIT g 42\n' });
  await expect(requireBuild({ ...broken, imageStore: undefined })).rejects.toMatchObject({
    code: 'range-unproven',
    message: expect.stringContaining('The forged chain of "one" failed'),
  });
  expect(proofState(manifest, await readChecks(broken.loaded))).toBe('refused');
  expect(proofState(manifest, await checksOf())).toBe('stale');
  expect(proofState(manifest, undefined)).toBe('stale');
});
