import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { damagedJson, expectCoded } from '../../base/testing/damage.ts';
import { scratchWith } from '../../base/testing/scratch.ts';
import { parseStudioFile } from '../../model/definition/studio-file.ts';
import { readYaml } from '../../model/definition/yaml-source.ts';
import { sketch } from '../../model/path/testing/draw.ts';
import { generateInto } from '../workspace/generate-range.ts';
import { templates } from '../workspace/templates.ts';
import { loadRange } from './load.ts';
import { pathWarnings } from './path-report.ts';
import { stepLibrary } from './steps.ts';

const STEP = `description: Mine.
needs: { ports: [21] }
gives: password
task: Submit it.
goal: { type: flag, path: /flag }
`;

test("a range's own steps come first, and one that cannot be used says why", async () => {
  const folder = await scratchWith({
    'steps/open-share/step.yaml': STEP,
    'steps/open-share/solve.sh': 'submit x\r\n',
    'steps/unsolved/step.yaml': STEP,
    'steps/linked/step.yaml': STEP,
    'steps/README.md': 'Not a step.',
    'steps/portless/step.yaml': STEP.replace('[21]', '[]'),
    'steps/wrong/step.yaml': STEP.replace('gives: password', 'gives: cake'),
  });
  symlinkSync(shippedPath('LICENSE'), join(folder, 'steps/linked/solve.sh'));
  const { steps, failures } = await stepLibrary(folder);
  expect(steps.filter(({ name }) => name === 'open-share')).toMatchObject([
    { description: 'Mine.', solve: 'submit x\n' },
  ]);
  expect(failures.map(({ message, details }) => `${details.line} ${message}`)).toEqual([
    expect.stringMatching(/"linked" has a solve.sh that leads out/),
    expect.stringMatching(/^2 .*"portless".*either "ports"/),
    expect.stringMatching(/^1 .*"unsolved" has no solve.sh/),
    expect.stringMatching(/^3 .*"wrong"/),
  ]);
});

test('a path as it was first stored still opens', () => {
  const text = readFileSync(
    shippedPath('core/storage/range/fixtures/range.studio.v1-path.yaml'),
    'utf8',
  );
  expect(parseStudioFile(text).studio.path.steps).toHaveLength(3);
});

test('generate writes nothing for a size that it refuses, or over a range', async () => {
  const folder = await scratchWith({ 'taken/challenges.yaml': 'mine' });
  await expect(
    generateInto(join(folder, 'new'), 1, { segments: 3, steps: 2 }),
  ).rejects.toMatchObject({ code: 'size-not-generable' });
  await expect(
    generateInto(join(folder, 'taken'), 1, { segments: 1, steps: 1 }),
  ).rejects.toMatchObject({ code: 'output-exists' });
  expect([existsSync(join(folder, 'new')), existsSync(join(folder, 'taken/range.yaml'))]).toEqual([
    false,
    false,
  ]);
});

test('a step whose port was closed by hand is a warning on its line', async () => {
  const folder = await scratchWith({});
  await cp(shippedPath('examples', 'small-domain'), folder, { recursive: true });
  expect(await pathWarnings(await loadRange(folder))).toEqual([]);
  const file = join(folder, 'range.yaml');
  writeFileSync(
    file,
    readFileSync(file, 'utf8').replace('files, allow: [tcp/445]', 'files, allow: [icmp]'),
  );
  expect(await pathWarnings(await loadRange(folder))).toMatchObject([
    {
      code: 'step-broken',
      path: expect.stringContaining('steps[1]'),
      message: expect.stringContaining('tcp/445'),
    },
  ]);
});

test('steps past the 200th are not left out in silence', async () => {
  const folder = await scratchWith(
    Object.fromEntries(
      Array.from({ length: 201 }, (_, at) => [`steps/s${100 + at}/step.yaml`, '']),
    ),
  );
  expect((await stepLibrary(folder)).failures[0].message).toContain('from "s300" on are left out');
});

test('a step with a value that is blank or of the wrong kind is drawn or refused', async () => {
  const folder = await scratchWith({ 'steps/mine/solve.sh': '' });
  const draw = async (text) => {
    writeFileSync(join(folder, 'steps/mine/step.yaml'), text);
    const { steps, failures } = await stepLibrary(folder);
    if (failures[0]) throw failures[0];
    const range = sketch(steps, templates.find(({ id }) => id === 'two-segments').files);
    range.draw('attacker', 'mine', 'web');
    return range.texts.challenges;
  };
  for (const blank of ['host: {users: }', 'domain:'])
    expect(await draw(STEP + blank)).toContain('Submit it.');
  const shipped = readFileSync(shippedPath('recipes/steps/guessable-login/step.yaml'), 'utf8');
  await expectCoded(damagedJson(readYaml(shipped).value), 60, draw);
});
