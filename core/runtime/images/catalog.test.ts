import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { catalogImage, catalogNames } from './catalog.ts';

const page = readFileSync(shippedPath('docs', 'images.md'), 'utf8');

test('the manual names every image', async () => {
  expect((await catalogNames()).filter((name) => !page.includes(`| \`${name}\``))).toEqual([]);
});

test.each(['debian', 'debian-server', 'attack', 'tools'])(
  'the manual lists each package of %s',
  async (name) => {
    const section = page.split(/^#+ /m).find((text) => text.startsWith(`\`${name}\``));
    const { packages } = await catalogImage(name);
    expect(packages.filter((each) => !section.includes(`\`${each}\``))).toEqual([]);
  },
);

test.each([
  ['ubuntu-focal', 'ubuntu:20.04'],
  ['ubuntu-jammy', 'ubuntu:22.04'],
  ['ubuntu-noble', 'ubuntu:24.04'],
])('%s is %s with all that debian has', async (name, from) => {
  const { packages, setup, command } = await catalogImage('debian');
  expect(packages).toContain('python3');
  expect(await catalogImage(name)).toMatchObject({ from, packages, setup, command });
});
