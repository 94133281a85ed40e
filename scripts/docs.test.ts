import { spawnSync } from 'node:child_process';
import { existsSync, globSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { verbs } from '../app/cli/verbs.ts';
import { shippedPath } from '../core/base/installation.ts';
import { makeScratch } from '../core/base/scratch.ts';
import {
  challengesJsonSchema,
  collectorsJsonSchema,
  rangeJsonSchema,
  studioJsonSchema,
} from '../core/model/definition/json-schema.ts';
import manifest from '../package.json' with { type: 'json' };
import { currentPages } from './reference/pages.ts';
import { INTERNAL_SETTINGS, SETTINGS, settingsRead } from './reference/settings.ts';
import { leavesOf, loadVerb } from './reference/verbs.ts';

const read = (path: string) => readFileSync(path, 'utf8');
const pages = [shippedPath('README.md'), ...globSync(shippedPath('docs', '*.md'))];
const manualText = () => pages.map(read).join('\n').replaceAll('\\\n', '');
const readmeCommands = [...read(shippedPath('README.md')).matchAll(/^```sh\n(.*?)^```/gms)]
  .flatMap(([, block]) => block.trim().split('\n'))
  .map((line) => line.replace(/\s+#.*/, '').split(' '));

// Those that need an engine or a window are run by the engine and Playwright suites.
test("the README's commands work, in its order", () => {
  const cwd = makeScratch();
  symlinkSync(shippedPath('examples'), join(cwd, 'examples'));
  const env = { ...process.env, RANGE_STUDIO_HOME: join(cwd, 'home') };
  expect(readmeCommands.length).toBeGreaterThan(4);
  for (const [program, ...words] of readmeCommands) {
    if (program === 'npm') {
      expect(manifest.scripts).toHaveProperty(words.at(-1));
      continue;
    }
    const [name, ...args] = words;
    const argv = [shippedPath(manifest.bin[name]), ...args];
    const { status, stderr } = spawnSync(process.execPath, argv, { cwd, env, encoding: 'utf8' });
    expect(status, `${words.join(' ')}\n${stderr}`).toBe(0);
  }
});

test('every link in the manual leads to a file, and to a heading that it has', () => {
  const headings = (path: string) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...pages, shippedPath('CHANGELOG.md')].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].flatMap(
      ([link, file, heading]) => {
        const target = file ? resolve(dirname(page), file) : page;
        const isSound = existsSync(target) && (!heading || headings(target).includes(heading));
        return isSound ? [] : `${page}: ${link}`;
      },
    ),
  );
  expect(broken).toEqual([]);
});

test('the generated reference is up to date: if not, run `npm run docs`', async () => {
  // The formatter pads tables, and the generator does not.
  const unpadded = (text: string) => text.replace(/ +/g, ' ').replace(/-{3,}/g, '---').split('\n');
  for (const { path, text } of await currentPages()) {
    expect(unpadded(read(path)), path).toEqual(unpadded(text));
  }
});

test('every setting that the source reads is described in scripts/reference, or is internal', () => {
  expect(settingsRead()).toEqual([...Object.keys(SETTINGS), ...INTERNAL_SETTINGS].sort());
});

test('every command in the manual names a verb, and only flags that it has', async () => {
  const loaded = await Promise.all(verbs.map(loadVerb));
  const commands = loaded.flat().flatMap(leavesOf);
  const lines = [...manualText().matchAll(/^ *(?:npx )?range-studio ([a-z].*)/gm)].map(
    ([, line]) =>
      `${line.replace(/^receipt (?!verify)/, 'receipt issue ').split(/ (?:--|#|\|) /)[0]} `,
  );
  expect(lines.length).toBeGreaterThan(50);
  const wrong = lines.filter((line) => {
    const [, command] = commands.find(([words]) => line.startsWith(`${words} `)) ?? [];
    const known = command?.options.flatMap(({ short, long }) => [short, long]);
    return !known || line.match(/(?<= )--?[a-z][\w-]*/g)?.some((flag) => !known.includes(flag));
  });
  expect(wrong).toEqual([]);
});

test("the manual names every key of a range's files", () => {
  const keys = new Set<string>();
  const schemas = [rangeJsonSchema, challengesJsonSchema, collectorsJsonSchema, studioJsonSchema];
  JSON.stringify(
    schemas.map((schema) => schema()),
    (key, value) => {
      if (key === 'properties') for (const name of Object.keys(value)) keys.add(name);
      return value;
    },
  );
  const words = new Set(manualText().split(/\W+/));
  expect(keys.size).toBeGreaterThan(100);
  expect([...keys].filter((key) => !words.has(key))).toEqual([]);
});

test("the README's table has every page, and every picture is on a page", () => {
  const names = globSync('*.md', { cwd: shippedPath('docs') });
  const readme = read(shippedPath('README.md'));
  expect(names.filter((name) => !readme.includes(`(docs/${name})`))).toEqual([]);
  const manual = manualText();
  const pictures = globSync('images/*', { cwd: shippedPath('docs') });
  expect(pictures.filter((picture) => !manual.includes(`${picture})`))).toEqual([]);
});
