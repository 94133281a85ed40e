/** A small range, open in the Design view. */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { test as base, expect } from '../fixtures.ts';

// Unindented lists, odd spacing, CRLF and one stray LF: nothing that a formatter would write.
export const RANGE = `# A lab.\n${[
  'range: {name: lab,   description: Two segments.}',
  'networks:',
  '- {name: dmz, cidr: 10.7.1.0/24, mode: isolated}     # uplink',
  '- {name: inner, cidr: 10.7.2.0/24, mode: isolated}',
  'routers:',
  '- name: gate',
  '  interfaces: [{network: dmz}, {network: inner}]',
  '  acl:',
  "  - {from: 'web', to: inner, allow: [tcp/5432]}",
  '  - {from: dmz, to: db, deny: [tcp/22]}',
  'hosts:',
  '- name: web',
  '  os: {type: linux}',
  '  image: debian',
  '  interfaces: [{network: dmz}]',
  '- name: db',
  '  os: {type: linux}',
  '  image: debian',
  '  interfaces: [{network: inner}]',
  'attacker: {entry: external, interfaces: [{network: dmz}]}',
  '',
].join('\r\n')}`;
export const CHALLENGES =
  'challenges:\n  - {id: one, prompt: Go., goals: [{id: a, type: flag, host: web, path: /f}]}\n';

export const test = base.extend<{
  lab: { folder: string; file: string; saved(): Promise<string> };
}>({
  initialPath: async ({ scratch }, use) => {
    const folder = join(scratch, 'lab');
    await mkdir(folder);
    await writeFile(join(folder, 'range.yaml'), RANGE);
    await writeFile(join(folder, 'challenges.yaml'), CHALLENGES);
    await use(folder);
  },
  lab: async ({ initialPath: folder, page }, use) => {
    const file = join(folder, 'range.yaml');
    await expect(page.locator('.yaml-editor')).toContainText('# A lab.');
    const saved = async (): Promise<string> => {
      await page.keyboard.press('Control+s');
      await expect(button(page, 'Saved')).toBeVisible();
      return readFile(file, 'utf8');
    };
    await use({ folder, file, saved });
  },
});

export const button = (page: Page | Locator, name: string): Locator =>
  page.getByRole('button', { name, exact: true });
export const inspector = (page: Page): Locator =>
  page.getByRole('complementary', { name: 'Inspector' });
