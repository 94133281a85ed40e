import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { shippedPath } from '../core/base/installation.ts';
import { test as base, dropFiles, expect, runCli } from './fixtures.ts';
import { expectAccessible } from './testing/accessibility.ts';
import { drawLine, goToLine, node, selectNode } from './testing/design.ts';
import { button, CHALLENGES, inspector, RANGE, test } from './testing/lab.ts';

const CORPUS = shippedPath('../shared/corpus/definitions');

base('a range drawn by pointer alone runs, and its rule holds @browser', async ({ page, home }) => {
  await page.getByRole('navigation', { name: 'Views' }).getByText('Design').click();
  await button(page, 'Create range').click();
  const canvas = page.getByRole('application', { name: 'Canvas' });
  await button(page, 'Segment').dragTo(canvas, { targetPosition: { x: 220, y: 680 } });
  await button(page, 'Host').dragTo(node(page, 'net-1'));
  await expect(node(page, 'host-1')).toHaveAccessibleName(/10\.10\.2\.10 on net-1/);
  await button(page, 'Router').dragTo(canvas, { targetPosition: { x: 320, y: 130 } });
  await drawLine(page, 'router-1', 'lan');
  await drawLine(page, 'router-1', 'net-1');
  await drawLine(page, 'attacker', 'host-1');
  await page.getByRole('button', { name: 'tcp/80' }).click();
  await button(page, 'Allow').click();
  await expect(node(page, 'router-1')).toContainText('attacker → host-1');

  await button(page, 'Run').last().click();
  const running = async () => JSON.parse(await runCli(home, 'ps', '--json'));
  await expect(page.locator('[data-live-terminal]')).toBeVisible({ timeout: 300_000 });
  const [{ project }] = await running();
  // Nothing listens, so a refusal means that the packet arrived and silence that it was dropped.
  const knock = (guest, port, seconds = 2) =>
    runCli(
      home,
      'exec',
      project,
      guest,
      '--',
      'bash',
      '-c',
      `timeout ${seconds} bash -c ': </dev/tcp/10.10.2.10/${port}' 2>&1; echo $?`,
    );
  expect(await knock('attacker', 80, 60)).toContain('refused');
  expect(await knock('attacker', 81)).toBe('124\n');
  expect(await knock('target', 80)).toBe('124\n');

  await page.getByRole('navigation', { name: 'Views' }).getByText('Design').click();
  await button(page, 'Reachability matrix').click();
  await button(page, 'Prove on the running range').click();
  await expect(page.getByText(/^\d+ flows as predicted/)).toBeVisible({ timeout: 90_000 });
  await runCli(home, 'down', project);
});

test('edits on either side replace only their own bytes, and share one history @browser', async ({
  page,
  lab,
}) => {
  await node(page, 'web').dblclick();
  expect(await readdir(lab.folder)).toEqual(['challenges.yaml', 'range.yaml']);
  await page.keyboard.type('no\n');
  await goToLine(page, 19);
  await page.keyboard.type('-12');
  await expect(node(page, 'db')).toContainText('debian-12');
  await expect(inspector(page).getByLabel('name', { exact: true })).toHaveValue('db');

  const edited = RANGE.replace("'web'", "'no'").replace('name: web', 'name: "no"');
  expect(await lab.saved()).toBe(edited.replace(/debian(?!.*debian)/s, 'debian-12'));
  expect(await readFile(join(lab.folder, 'challenges.yaml'), 'utf8')).toBe(
    CHALLENGES.replace('web', '"no"'),
  );
  while (await button(page, 'Undo').isEnabled()) await page.keyboard.press('Control+z');
  expect(await lab.saved()).toBe(RANGE);
  expect(await readFile(join(lab.folder, 'challenges.yaml'), 'utf8')).toBe(CHALLENGES);
  expect(await readdir(lab.folder)).toEqual(['challenges.yaml', 'range.yaml']);
});

test('invalid text keeps the picture, marks the node and offers a fix @browser', async ({
  page,
  lab,
}) => {
  await goToLine(page, 20);
  await page.keyboard.press('ArrowLeft');
  await page.keyboard.press('ArrowLeft');
  await page.keyboard.insertText('r');
  await expect(page.getByText('Showing the last good picture')).toBeVisible();
  await expect(node(page, 'db')).toHaveAccessibleName(/on inner$/);
  await expect(node(page, 'db').locator('.node-problems')).toHaveAttribute('title', /innerr/);
  await page.getByRole('button', { name: 'Problems' }).click();
  await expectAccessible(page);
  await button(page, 'Change to "inner"').click();
  expect(await lab.saved()).toBe(RANGE);

  await goToLine(page, 5);
  await page.keyboard.press('ArrowLeft');
  await page.keyboard.insertText('d');
  await expect(button(page, 'Change to "isolated"')).toBeVisible();
  await page.keyboard.press('Control+.');
  await expect(page.locator('.action-widget').first()).toContainText('Change to "isolated"');
  await page.keyboard.press('Enter');
  await expect(button(page, 'Problems 0')).toBeVisible();
  expect(await lab.saved()).toBe(RANGE);
});

test('the editor completes keys and explains them, offline', async ({ page, lab: _ }) => {
  await goToLine(page, 15);
  await page.keyboard.type('\nhostn');
  await expect(page.locator('.suggest-widget')).toContainText('hostname');
  await page.keyboard.press('Escape');
  await page.keyboard.press('Control+z');
  await page.locator('.view-line').getByText('routers:', { exact: true }).hover();
  await expect(page.getByText('Guests that forward between networks.')).toBeVisible();
});

test('the inspector edits rules, addresses and recipes @browser', async ({ page, lab }) => {
  await selectNode(page, 'gate');
  await expect(page.locator('.selected-lines')).toHaveCount(5);
  await button(page, 'Select rule 2').dragTo(page.getByRole('listitem', { name: 'rule 1' }));
  await expectAccessible(page);
  await mkdir(join(lab.folder, 'recipes/site'), { recursive: true });
  const recipe =
    'name: site\nversion: "1"\ndescription: A site.\nmode: online\nentrypoint: run.sh\ninputs:\n  motto: {description: Shown on top.}\n';
  await writeFile(join(lab.folder, 'recipes/site/recipe.yaml'), recipe);
  await writeFile(join(lab.folder, 'recipes/site/run.sh'), '#!/bin/sh\n', { mode: 0o755 });
  await selectNode(page, 'web');
  await button(page, 'Pin 10.7.1.10').click();
  await button(page, 'Add a recipe').click();
  await page.getByRole('option', { name: /^site/ }).click();
  await expect(inspector(page)).toContainText('Shown on top.');
  await inspector(page).getByLabel('motto').fill('22:22');

  const pinned =
    '[{network: dmz, ip: 10.7.1.10}]\r\n  provisioning:\r\n  - {recipe: site, vars: {motto: "22:22"}}\r';
  const reordered = RANGE.replace(/( {2}- \{from: 'web'.*\r\n)(.*\r\n)/, '$2$1');
  expect(await lab.saved()).toBe(reordered.replace('[{network: dmz}]\r', pinned));

  const withMotto = (motto) =>
    RANGE.replace('[{network: dmz}]\r', pinned.replace('"22:22"', motto));
  await writeFile(lab.file, withMotto('"one\\ntwo\\n"'));
  await expect(inspector(page).getByLabel('motto')).toHaveValue('one\ntwo');
  await inspector(page).getByLabel('motto').press('Control+End');
  await page.keyboard.type('!');
  expect(await lab.saved()).toBe(withMotto('"one\\ntwo!\\n"'));
});

test("the inspector edits a guest's container settings @browser", async ({ page, lab }) => {
  const section = inspector(page).getByRole('region', { name: 'Container' });
  await selectNode(page, 'db');
  await section.getByLabel('command').fill("sh -c 'sleep 1d");
  await page.keyboard.press('Enter');
  await expect(page.getByText('is never closed')).toBeVisible();
  await page.keyboard.type("'\n");
  await section.getByLabel('Add to environment').fill('PORT=80');
  await page.keyboard.press('Enter');
  await section.getByLabel('Add a key').selectOption('depends_on');
  await button(section, 'Add to depends_on').click();
  await page.getByRole('menuitem', { name: 'web' }).click();
  await section.getByLabel('web', { exact: true }).selectOption('healthy');
  await section.getByLabel('Add a key').selectOption('network_of');
  await section.getByLabel('network_of').selectOption('web');
  await expect(node(page, 'db')).toHaveAccessibleName(/network of web, 10\.7\.1\.10 on dmz/);
  await expectAccessible(page);
  await node(page, 'web').dblclick();
  await page.keyboard.type('www\n');
  await expect(node(page, 'db')).toContainText('shares www');
  await lab.saved();
  const file = join(lab.folder, 'range.studio.yaml');
  expect(parse(await readFile(file, 'utf8')).containers).toEqual({
    db: {
      command: ['sh', '-c', 'sleep 1d'],
      environment: { PORT: '80' },
      depends_on: { www: 'healthy' },
      network_of: 'www',
    },
  });
  while (await button(page, 'Undo').isEnabled()) await button(page, 'Undo').click();
  expect(await lab.saved()).toBe(RANGE);
  expect(existsSync(file)).toBe(false);
});

test('a server recipe brings an image that has its package, in one step @browser', async ({
  page,
  lab,
}) => {
  await selectNode(page, 'db');
  await button(page, 'Add a recipe').click();
  await page.getByRole('option', { name: /^redis/ }).click();
  await expect(inspector(page).getByLabel('image', { exact: true })).toHaveValue('debian-server');
  await button(page, 'Undo').click();
  expect(await lab.saved()).toBe(RANGE);
});

test("a range's own goal type is offered, and is valid with keys of its own @browser", async ({
  page,
  lab,
}) => {
  await mkdir(join(lab.folder, 'goals'));
  await writeFile(join(lab.folder, 'goals/ran.ts'), 'export default { compare: () => true };');
  await page.reload();
  await button(page, 'Edit the challenges').click();
  await button(page, 'Add a goal').click();
  await page.getByRole('option', { name: /^ran / }).click();
  await expect(inspector(page)).toContainText("Edit this type's keys in the text.");
  await lab.saved();
  const file = join(lab.folder, 'challenges.yaml');
  const text = await readFile(file, 'utf8');
  expect(text).toContain('{id: ran, type: ran}');
  await writeFile(file, text.replace('type: ran', 'type: ran, host: db, program: id'));
  await expect(node(page, 'db')).toHaveAccessibleName(/goal ran/);
  await expect(button(page, 'Problems 0')).toBeVisible();
});

test('a copied node keeps its comments', async ({ page, lab }) => {
  await selectNode(page, 'dmz');
  await page.keyboard.press('Control+c');
  await page.keyboard.press('Control+v');
  await expect(node(page, 'dmz-2')).toBeVisible();
  expect(await lab.saved()).toMatch(/name: dmz-2.*# uplink/);
});

test('nodes are copied, moved between segments and deleted @browser', async ({ page, lab }) => {
  await selectNode(page, 'web');
  await page.keyboard.press('Control+c');
  await page.keyboard.press('Control+v');
  await expect(node(page, 'web-2')).toHaveAccessibleName(/on dmz/);
  const [from, to] = [
    await node(page, 'web-2').boundingBox(),
    await node(page, 'inner').boundingBox(),
  ];
  await page.mouse.move(from.x + 20, from.y + 14);
  await page.mouse.down();
  await page.mouse.move(to.x + 60, to.y + 14, { steps: 5 });
  await page.mouse.up();
  await expect(node(page, 'web-2')).toHaveAccessibleName(/10\.7\.2\.11 on inner/);
  await page.keyboard.press('Control+d');
  await node(page, 'web-2').click({ modifiers: ['Control'] });
  await expect(inspector(page)).toContainText('2 selected');
  await page.keyboard.press('Delete');
  await expect(node(page, 'web-3')).toHaveCount(0);
  expect(await lab.saved()).toBe(RANGE);
});

test('a moved guest takes its address along, into scripts too @browser', async ({ page, lab }) => {
  const script = join(lab.folder, 'checks/one/reference.sh');
  await mkdir(dirname(script), { recursive: true });
  await writeFile(script, 'curl 10.7.1.10\n');
  await page.reload();
  await node(page, 'web').dragTo(node(page, 'inner'), {
    sourcePosition: { x: 20, y: 14 },
    targetPosition: { x: 60, y: 14 },
    steps: 5,
  });
  await expect(page.getByRole('tab', { name: /reference\.sh/ })).toBeVisible();
  await lab.saved();
  expect(await readFile(script, 'utf8')).toBe('curl 10.7.2.10\n');

  await goToLine(page, 5);
  await page.keyboard.press('Shift+Home');
  await page.keyboard.insertText('- {name: inner, cidr: 10.7.3.0/24, mode: isolated}');
  await page.getByRole('button', { name: 'Problems' }).click();
  await button(page, 'Change to "10.7.3.10"').click();
  await lab.saved();
  expect(await readFile(script, 'utf8')).toBe('curl 10.7.3.10\n');
});

test('a cut pasted straight back loses nothing, by keyboard alone @browser', async ({
  page,
  lab,
}) => {
  await page.keyboard.press('Control+p');
  await page.keyboard.type('inner\n');
  await expect(page.locator('.canvas')).toBeFocused();
  await page.keyboard.press('Control+x');
  await expect(node(page, 'db')).toHaveCount(0);
  await page.keyboard.press('Control+v');
  await expect(node(page, 'db')).toBeVisible();
  expect(await lab.saved()).toBe(RANGE);

  await selectNode(page, 'web');
  await page.keyboard.press('Control+x');
  await page.keyboard.press('Control+v');
  await expect(node(page, 'web')).toBeVisible();
  expect(await lab.saved()).toBe(RANGE);
});

test('no edit hides behind another tab, or dies with the server unasked @browser', async ({
  page,
  studio,
  lab,
  expectedErrors,
}) => {
  const challenges = page.getByRole('tab', { name: /challenges/ });
  await challenges.click();
  await goToLine(page, 1);
  await page.keyboard.insertText(' # mine');
  await button(page, 'Close this tab').click();
  await button(page, 'Discard').click();
  await expect(challenges).toHaveCount(0);
  await goToLine(page, 9);
  await page.keyboard.press('Control+z');
  await expect(challenges).toHaveAttribute('aria-selected', 'true');
  await page.keyboard.insertText('!');
  await lab.saved();
  expect(await readFile(join(lab.folder, 'challenges.yaml'), 'utf8')).toBe(
    CHALLENGES.replace('\n', ' # mine!\n'),
  );

  expectedErrors.push(/WebSocket connection/);
  studio.process.kill('SIGKILL');
  await expect(page.getByText('Connection lost')).toBeVisible();
  await page.keyboard.insertText('?');
  const asked = page.waitForEvent('dialog');
  await page.close({ runBeforeUnload: true });
  expect((await asked).type()).toBe('beforeunload');
  await (await asked).dismiss();
});

test('reachability shows on the canvas, in a matrix and as pivot paths @browser', async ({
  page,
  lab: _,
}) => {
  await button(page, 'Reach').click();
  await expect(node(page, 'db')).toContainText('unreachable');
  await page.keyboard.press('Control+p');
  await page.keyboard.type('10.7.1.10\n');
  await expect(node(page, 'db')).toContainText('tcp/5432 · rule 1');
  await button(page, 'Reachability matrix').click();
  await expect(page.getByRole('row', { name: /^web/ })).toContainText('tcp/5432');
  await expectAccessible(page);
  await page.emulateMedia({ colorScheme: 'dark' });
  await button(page, 'Pivot paths').click();
  await page.getByRole('button', { name: /attacker.*web.*db/ }).click();
  await expect(node(page, 'db')).toContainText('hop 2');
  await expectAccessible(page);
  await button(page, 'Plan').click();
  await expect(page.getByRole('row', { name: /^db/ })).toContainText('10.7.2.10/24');
});

test('the picture is exported as SVG and PNG', async ({ page, studio, scratch, lab: _ }) => {
  const exported = async (format) => {
    await button(page, 'More canvas actions').click();
    const file = join(scratch, `picture.${format}`);
    // The desktop app would ask where to put it.
    const saving =
      studio.electron?.evaluate(
        ({ session }, path) =>
          new Promise((resolve) =>
            session.defaultSession.once('will-download', (_, item) => {
              item.setSavePath(path);
              item.once('done', (_, state) => resolve(state));
            }),
          ),
        file,
      ) ?? page.waitForEvent('download').then((download) => download.saveAs(file));
    await page.getByRole('menuitem', { name: `Export as ${format}` }).click();
    await saving;
    return readFile(file);
  };
  const svg = String(await exported('SVG'));
  expect(svg).toMatch(/^<svg xmlns=.*>10\.7\.2\.10</s);
  expect(svg).not.toMatch(/var\(|foreignObject/);
  expect((await exported('PNG')).readUInt32BE(16)).toBe(2 * Number(/width="(\d+)"/.exec(svg)[1]));
});

base('a dropped Compose file is imported @browser', async ({ page, scratch }) => {
  const file = join(scratch, 'shop.yaml');
  await writeFile(
    file,
    'services:\n  api: {image: debian, ports: ["22:22"]}\n  store: {image: debian}\n',
  );
  await dropFiles(page, file);
  await expect(page.getByText(/Dropped ports \(22:22\)/)).toBeVisible();
  await button(page, 'Create range').click();
  await expect(node(page, 'store')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Problems 0' })).toBeVisible();
});

base('no two labels overlap in any corpus range @browser', async ({ page, scratch }) => {
  base.skip(!existsSync(CORPUS), 'The corpus is absent.');
  await page.getByRole('navigation', { name: 'Views' }).getByText('Design').click();
  await expect(button(page, 'Create range')).toBeEnabled();
  await expectAccessible(page);
  for (const name of (await readdir(CORPUS)).filter((entry) => !/\.|syntax/.test(entry))) {
    await cp(join(CORPUS, name), join(scratch, name), { recursive: true });
    await dropFiles(page, join(scratch, name));
    await expect(page.locator('.design-path')).toContainText(`${name}/range.yaml`);
    await expect(page.locator('.canvas [data-ready=true] .shape-guest').first()).toBeVisible();
    const overlapping = await page.locator('.canvas .shapes text').evaluateAll((labels) =>
      labels.flatMap((one, index) =>
        labels.slice(0, index).flatMap((other) => {
          const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
          const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
          // A line's box is a little taller than its letters.
          const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) - 2;
          return across > 0 && down > 0 ? `${one.textContent} / ${other.textContent}` : [];
        }),
      ),
    );
    expect(overlapping, name).toEqual([]);
  }
});
