import { spawnSync } from 'node:child_process';
import { existsSync, globSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { verbs } from '../app/cli/verbs.ts';
import { shippedPath } from '../core/base/installation.ts';
import { makeScratch } from '../core/base/scratch.ts';
import manifest from '../package.json' with { type: 'json' };

const read = (path: string) => readFileSync(path, 'utf8');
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
  const pages = [shippedPath('README.md'), ...globSync(shippedPath('docs', '*.md'))];
  const broken = pages.flatMap((page) =>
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

test('the command reference has every verb', () => {
  const page = read(shippedPath('docs', 'commands.md'));
  expect(
    verbs.map(({ name }) => name).filter((verb) => !new RegExp(`\`${verb}[ \`]`).test(page)),
  ).toEqual([]);
});

test("the README's table has every page, and every picture is on a page", () => {
  const pages = globSync('*.md', { cwd: shippedPath('docs') });
  const readme = read(shippedPath('README.md'));
  expect(pages.filter((page) => !readme.includes(`(docs/${page})`))).toEqual([]);
  const manual = pages.map((page) => read(shippedPath('docs', page))).join('');
  const pictures = globSync('images/*', { cwd: shippedPath('docs') });
  expect(pictures.filter((picture) => !manual.includes(`(${picture})`))).toEqual([]);
});
