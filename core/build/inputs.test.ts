import {
  appendFileSync,
  chmodSync,
  cpSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { requireBuild } from './find-build.ts';
import { resolveInputs } from './inputs.ts';
import { prepare } from './prepare.ts';

const fixtures = join(import.meta.dirname, 'fixtures');
const [RANGE, RECIPE, SCRIPT] = ['range.yaml', 'recipes/note/recipe.yaml', 'recipes/note/run.sh'];
const replace = (file, old, next) => (at) =>
  writeFileSync(at(file), readFileSync(at(file), 'utf8').replace(old, next));

function preparedAfter(change) {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(join(fixtures, 'lab'), folder, { recursive: true });
  change((file) => join(folder, file));
  return prepare({ path: folder });
}

async function inputsAfter(change) {
  const { loaded, plan } = await preparedAfter(change);
  return (await resolveInputs(loaded, plan)).get('box');
}

test("a bundle's digest is the one that Python's sorted JSON gives", async () => {
  const { steps } = await inputsAfter(() => {});
  expect(steps[0].digest).toBe('c5f07239ad4e1e81cbe9eac9a23842ff293cb7e23fd733120ffe1118cbbdb109');
});

test('a version 1 manifest still satisfies its range', async () => {
  vi.stubEnv('RANGE_STUDIO_BUILD_CACHE', join(fixtures, 'builds-v1'));
  const manifest = await requireBuild({
    ...(await prepare({ path: join(fixtures, 'lab') })),
    imageStore: undefined,
  });
  expect(manifest.guests.box.recipes).toMatchObject([{ name: 'note', version: '1' }]);
});

test.each([
  ['recipe-bundle-invalid', (at) => chmodSync(at(SCRIPT), 0o644)],
  [
    'range-not-built',
    (at) => {
      rmSync(at('recipes'), { recursive: true });
      writeFileSync(at('range.studio.yaml'), 'runtime: { box: vm }');
    },
  ],
  ['range-not-built', (at) => writeFileSync(at('range.studio.yaml'), 'images: { tools: debian }')],
])('an old build does not stand in after a change that gives %s', async (code, change) => {
  vi.stubEnv('RANGE_STUDIO_BUILD_CACHE', join(fixtures, 'builds-v1'));
  await expect(
    requireBuild({ ...(await preparedAfter(change)), imageStore: undefined }),
  ).rejects.toMatchObject({ code });
});

test('a recipe.yaml saved on Windows reads like a clean one', async () => {
  const text =
    '\uFEFFname: note\r\nversion: "1"\r\nentrypoint: ./run.sh\r\ninputs:\r\n  loud: { default: on }\r\n';
  const { steps } = await inputsAfter((at) => writeFileSync(at(RECIPE), text, 'utf16le'));
  expect(steps[0].vars).toEqual({ loud: 'true' });
});

test.each([
  ['recipe-not-resolved', 'Did you mean "note"?', replace(RANGE, 'recipe: note', 'recipe: notes')],
  [
    'recipe-version-mismatch',
    '2 is pinned',
    replace(RANGE, 'recipe: note', 'recipe: note, version: "2"'),
  ],
  [
    'recipe-var-unknown',
    'no input "PATH"',
    replace(RANGE, 'recipe: note', 'recipe: note, vars: { PATH: x }'),
  ],
  [
    'recipe-var-missing',
    'Who it is for.',
    (at) => appendFileSync(at(RECIPE), 'inputs: { to: { description: Who it is for. } }'),
  ],
  ['recipe-mode-unsupported', 'offline', (at) => appendFileSync(at(RECIPE), 'mode: offline')],
  ['recipe-bundle-invalid', 'calls itself "other"', replace(RECIPE, 'name: note', 'name: other')],
  ['recipe-bundle-invalid', 'entrypoint', replace(RECIPE, 'entrypoint:', 'entry:')],
  [
    'recipe-bundle-invalid',
    'no file "../../range.yaml"',
    replace(RECIPE, 'run.sh', '../../range.yaml'),
  ],
  ['recipe-bundle-invalid', 'chmod +x', (at) => chmodSync(at(SCRIPT), 0o644)],
  ['recipe-bundle-invalid', 'Windows line ends', replace(SCRIPT, /\n/g, '\r\n')],
  ['recipe-bundle-invalid', 'a link', (at) => symlinkSync('run.sh', at('recipes/note/alias'))],
  [
    'activity-script-invalid',
    'does not exist',
    replace(
      RANGE,
      '    image',
      '    scheduled_activity: [{ script: a.sh, schedule: "@boot" }]\n    image',
    ),
  ],
])('%s: %s', async (code, words, change) => {
  const error = await inputsAfter(change).catch((thrown) => thrown);
  expect([error.code, `${error.message} ${error.hint}`]).toEqual([
    code,
    expect.stringContaining(words),
  ]);
});
