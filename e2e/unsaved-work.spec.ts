import { once } from 'node:events';
import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { shippedPath } from '../core/base/installation.ts';
import { test as base, dropFiles, expect } from './fixtures.ts';
import { expectAccessible } from './testing/accessibility.ts';
import { node, selectNode } from './testing/design.ts';
import { button, CHALLENGES, inspector, RANGE, test } from './testing/lab.ts';
import { startInBrowser, startInElectron } from './testing/shells.ts';

const field = (page, name) => inspector(page).getByLabel(name, { exact: true });
const withImage = (text, image) => text.replace('image: debian', `image: ${image}`);

test('a dropped range keeps what is saved to it', async ({ page, studio, scratch, home, lab }) => {
  const dropped = join(scratch, 'handed-over');
  await cp(lab.folder, dropped, { recursive: true });
  await dropFiles(page, dropped);
  const file = join(
    studio.electron ? dropped : join(home, 'state/ranges/handed-over'),
    'range.yaml',
  );
  await expect(page.locator('.design-path')).toHaveText(file);
  await button(page, 'Host').click();
  await lab.saved();
  await page.reload();
  await expect(node(page, 'host-1')).toBeVisible();
  await studio.close();
  expect(await readFile(file, 'utf8')).toContain('host-1');
});

base(
  'an example is edited as a copy, and a double click makes one @browser',
  async ({ page, home }) => {
    await page.getByRole('button', { name: /^dmz-pivot/ }).dblclick();
    await expect(page.locator('.design-path')).toContainText(
      join(home, 'state/ranges/my-dmz-pivot'),
    );
    await button(page, 'Host').click();
    await button(page, 'Save').click();
    await expect(button(page, 'Saved')).toBeVisible();
    expect(await readdir(join(home, 'state/ranges'))).toEqual(['my-dmz-pivot']);
    const shipped = await readFile(shippedPath('examples/dmz-pivot/range.yaml'), 'utf8');
    expect(shipped).not.toContain('host-1');
  },
);

test('text in a focused field outlives a reload, and erases no outside change @browser', async ({
  page,
  lab,
}) => {
  await selectNode(page, 'web');
  await field(page, 'image').fill('alpine');
  await expect(button(page, 'Save')).toBeEnabled();
  await page.reload();
  await expect(field(page, 'image')).toHaveValue('alpine');
  await button(page, 'Undo').click();
  await expect(field(page, 'image')).toHaveValue('debian');

  const outside = RANGE.replace('10.7.2.0', '10.7.9.0');
  await field(page, 'image').fill('fedora');
  await writeFile(lab.file, outside);
  expect(await lab.saved()).toBe(withImage(outside, 'fedora'));
  await button(page, 'Undo').click();
  await expect(button(page, 'Undo')).toBeDisabled();
  expect(await lab.saved()).toBe(outside);

  await field(page, 'name').fill('www');
  const rival = outside.replace('name: web', 'name: site');
  await writeFile(lab.file, rival);
  await expect(page.locator('.conflict')).toContainText(/line 13.*name: www.*name: site/s);
  await expectAccessible(page);
  await button(page, 'Save').click();
  await expect(page.getByText('so it was not saved')).toBeVisible();
  expect(await readFile(lab.file, 'utf8')).toBe(rival);
  expect(await readFile(join(lab.folder, 'challenges.yaml'), 'utf8')).toBe(CHALLENGES);
  await button(page, "Use the disk's version").click();
  await expect(page.getByText('so it was not saved')).toBeHidden();
  await expect(page.locator('.yaml-editor')).toContainText(/name:\ssite/);
  await button(page, 'Undo').click();
  const saved = await lab.saved();
  expect(saved).toBe(outside.replaceAll('web', 'www'));

  await rm(lab.file);
  await button(page, 'Bring it back').click();
  expect(await lab.saved()).toBe(saved);
});

test('two windows share their edits, and those made during a restart are saved @browser', async ({
  page,
  studio,
  launcher,
  home,
  lab,
  expectedErrors,
}) => {
  await button(page, 'Host').click();
  const other = await page.context().newPage();
  await other.goto(page.url());
  await expect(node(other, 'host-1')).toBeVisible();
  await expect(other.getByText('from last time')).toHaveCount(0);
  await field(other, 'description').fill('Still being typed');
  await expect(page.locator('.yaml-editor')).toContainText(/Still\sbeing\styped/);
  await button(other, 'Segment').click();
  await expect(node(page, 'net-1')).toBeVisible();
  await other.close();

  expectedErrors.push(/WebSocket connection/);
  studio.process.kill('SIGKILL');
  await expect(page.getByText('Connection lost')).toBeVisible();
  await button(page, 'Host').click();
  const restarted = await startInBrowser(launcher.browser, { home });
  try {
    const address = restarted.page.url();
    await restarted.page.close();
    await page.getByLabel('New address').fill(`Range Studio is at ${address}`);
    await button(page, 'Go there').click();
    await expect(page).toHaveURL(address);
    await expect(node(page, 'host-2')).toBeVisible();
    expect(await lab.saved()).toMatch(/net-1.*host-1.*host-2/s);
  } finally {
    await restarted.close();
  }
});

test('edits are saved though the workers of the editor cannot be fetched @browser', async ({
  page,
  lab,
}) => {
  const refused = new Set();
  await page.context().route(/\.worker-/, async (route) => {
    await route.abort();
    refused.add(route.request().url());
  });
  await page.reload();
  await button(page, 'Host').click();
  await expect.poll(() => refused.size).toBe(2);
  await button(page, 'Segment').click();
  expect(await lab.saved()).toMatch(/net-1.*host-1/s);
});

test('closing the app keeps unsaved work, to the last key @desktop', async ({
  page,
  studio,
  launcher,
  home,
  lab,
}) => {
  await button(page, 'Segment').click();
  await selectNode(page, 'web');
  await field(page, 'image').fill('alpine');
  const exited = once(studio.process, 'exit');
  await studio.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
  await exited;
  expect(await readFile(lab.file, 'utf8')).toBe(RANGE);

  const next = await startInElectron(launcher.electron, { home, path: lab.folder });
  try {
    await expect(node(next.page, 'web')).toContainText('alpine');
    await expect(node(next.page, 'net-1')).toBeVisible();
    await expect(next.page.getByText('from last time')).toBeVisible();
    await button(next.page, 'Discard it').click();
    await expect(button(next.page, 'Saved')).toBeVisible();
    await button(next.page, 'Undo').click();
    await button(next.page, 'Save').click();
    await expect.poll(() => readFile(lab.file, 'utf8')).toMatch(/net-1.*alpine/s);
  } finally {
    await next.close();
  }
});
