import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { templates } from '../core/storage/workspace/templates.ts';
import { test as base, expect } from './fixtures.ts';
import { expectAccessible } from './testing/accessibility.ts';
import { drawLine, node, selectNode } from './testing/design.ts';
import { buildFromDesign, runStatus } from './testing/run-view.ts';

const withFiles = (more: Record<string, string> = {}) =>
  base.extend({
    initialPath: async ({ scratch }, use) => {
      const folder = join(scratch, 'drawn');
      const { files } = templates.find(({ id }) => id === 'two-segments');
      for (const [name, text] of Object.entries({ ...files, ...more })) {
        await mkdir(dirname(join(folder, name)), { recursive: true });
        await writeFile(join(folder, name), text);
      }
      await use(folder);
    },
  });
const button = (page, name: string | RegExp) => page.getByRole('button', { name, exact: true });
const steps = (page) => page.getByRole('region', { name: 'Attack path' }).getByRole('listitem');

async function drawStep(page, from: string, step: string, to: string) {
  await drawLine(page, from, to);
  await page.getByRole('option', { name: new RegExp(`^${step}`) }).click();
  await expect(steps(page).last()).toContainText(step);
}

withFiles()(
  'a path is drawn across two segments, with nothing typed, and proven @browser',
  async ({ page }) => {
    base.setTimeout(400_000);
    await drawLine(page, 'attacker', 'web');
    await expect(page.getByRole('option', { name: /^reused-password/ })).toHaveCount(0);
    await page.getByText(/^Steps that do not fit/).click();
    await expect(page.getByRole('dialog')).toContainText('reused-password needs a password');
    await expectAccessible(page);
    await page.keyboard.press('Escape');

    await drawStep(page, 'attacker', 'guessable-login', 'web');
    await drawStep(page, 'web', 'shell-history', 'web');
    await drawStep(page, 'web', 'reused-password', 'db');
    await expect(button(page, /^Problems/)).toHaveText('Problems0');

    await buildFromDesign(page);
    await expect(runStatus(page)).toHaveText(/Built|Failed|Kept up/, { timeout: 300_000 });
    await button(page, 'Edit').click();
    await expect(steps(page)).toHaveText([/passed$/, /passed$/, /passed$/]);
    await expect(
      page.getByRole('region', { name: 'Attack path' }).getByText('proven', { exact: true }),
    ).toBeVisible();
    await expect(node(page, 'web')).toContainText('steps 1, 2 passed');

    await button(page, 'Remove the last step').click();
    await expect(steps(page)).toHaveText([/not proven$/, /not proven$/]);
  },
);

withFiles()(
  'a shortcut and a broken step are shown, through a reload and a hand edit @browser @slow',
  async ({ page, initialPath: folder }) => {
    await button(page, 'Draw the attack path').click();
    await drawStep(page, 'attacker', 'default-login', 'web');
    await drawStep(page, 'web', 'open-share', 'db');
    await page.reload();
    await expect(steps(page)).toHaveCount(2);
    await button(page, 'Save').click();
    await expect(button(page, 'Saved')).toBeVisible();

    const file = join(folder, 'range.yaml');
    const text = await readFile(file, 'utf8');
    const rule = 'from: web, to: db, allow: [tcp/873]';
    await writeFile(file, text.replace(rule, rule.replace('web', 'dmz')));
    await expect(steps(page).last()).toContainText('taken from attacker without step 1');
    await expect(page.getByRole('application', { name: 'Canvas' })).toContainText('shortcut to 2');
    await expectAccessible(page);
    await writeFile(file, text.replace('tcp/873', 'tcp/874'));
    await expect(steps(page).last()).toContainText('It needs tcp/873 from web to db');
    await expect(node(page, 'db')).toContainText('2 broken');
  },
);

withFiles()(
  'steps are added from a menu, which goes on from the last shell, and two windows share them @browser @slow',
  async ({ page }) => {
    const add = async (on, line: string, step: string) => {
      await button(on, 'Add a step').click();
      await on.getByRole('menuitem', { name: line }).click();
      await on.getByRole('option', { name: new RegExp(`^${step}`) }).dblclick();
      await expect(steps(on).last()).toContainText(step);
    };
    await button(page, 'Attack path').click();
    await add(page, 'From attacker to web', 'leaked-config');
    const second = await page.context().newPage();
    await second.goto(page.url());
    await add(second, 'From attacker to web', 'reused-password');
    await expect(steps(page)).toHaveCount(2);
    await add(page, 'From web to db', 'default-login');
    await button(page, 'Remove the last step').dblclick();
    await expect(steps(second)).toHaveText([/leaked-config/, /reused-password/]);
  },
);

withFiles({
  'recipes/motd/recipe.yaml': '{ name: motd, version: "1", entrypoint: run.sh }',
  'recipes/motd/run.sh': '#!/bin/sh\necho greeting\n',
})(
  "a domain is drawn and edited, and a recipe's problem leads to its file @browser @slow",
  async ({ page }) => {
    await selectNode(page, 'db');
    await button(page, 'Make it a domain controller').click();
    await selectNode(page, 'web');
    await button(page, 'Join corp.example').click();
    await expect(node(page, 'db')).toContainText('DC corp.example');
    await expect(page.getByRole('application', { name: 'Canvas' })).toContainText('joined');
    await button(page, /Edit the domain$/).click();
    await expect(page.getByLabel('forest', { exact: true })).toHaveValue('corp.example');

    await button(page, /^Problems/).click();
    await button(page, /entrypoint that is not executable/).click();
    await expect(page.locator('.monaco-editor').first()).toContainText(/echo\sgreeting/);
  },
);

base(
  'a range is generated from a seed, and opens on its path @browser @slow',
  async ({ page, scratch }) => {
    await button(page, /^New range/)
      .first()
      .click();
    await button(page, /^Generate a range/).click();
    await page.getByLabel('Seed', { exact: true }).fill('11');
    await page.getByLabel('Steps').selectOption('1');
    await expect(page.getByText('cannot cross 2 segments')).toBeVisible();
    await page.getByLabel('Steps').selectOption('5');
    await page.getByLabel('In folder').fill(scratch);
    await button(page, 'Create range').click();
    await expect(steps(page)).toHaveCount(5);
    await expect(button(page, /^Problems/)).toHaveText('Problems0');
  },
);
