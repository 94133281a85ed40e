import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { shippedPath } from '../core/base/installation.ts';
import { dropFiles, expect, test } from './fixtures.ts';
import { violationsIn } from './testing/accessibility.ts';
import { writeRange } from './testing/run-view.ts';

const design = (page) => page.getByRole('region', { name: 'Design view' });

test('a drop that is neither range nor record says so, and the next drop works', async ({
  page,
  scratch,
}) => {
  await mkdir(join(scratch, 'photos'));
  await writeFile(join(scratch, 'photos', 'notes.txt'), 'not a record');
  for (const [name, ...rest] of [['photos'], ['notes.txt', 'photos']]) {
    await dropFiles(page, join(scratch, ...rest, name));
    const notice = page.getByRole('alert').filter({ hasText: `"${name}" is neither` });
    await expect(notice).toContainText('not-range-or-record');
    await expect(notice).toContainText('Open a folder that holds range.yaml');
  }
  await dropFiles(page, await writeRange(scratch));
  await expect(design(page)).toContainText('10.90.0.10');
  await expect(page.getByText('not-range-or-record')).toHaveCount(0);
});

test('a dropped Compose file is offered for import', async ({ page, scratch }) => {
  await writeFile(join(scratch, 'compose.yaml'), 'services:\n  shopfront:\n    image: nginx\n');
  await dropFiles(page, join(scratch, 'compose.yaml'));
  await expect(design(page)).toContainText(/import.*compose\.yaml/i);
  await expect(design(page).getByLabel('Name', { exact: true })).not.toHaveValue(/upload/);
});

test.describe('started on a path', () => {
  test.use({ initialPath: shippedPath('examples', 'dmz-pivot') });

  test('opens it, and remembers it and the theme', async ({ page, home }) => {
    await expect(design(page)).toContainText('10.80.20.10');
    await page.keyboard.press('ControlOrMeta+k');
    await page.getByRole('combobox', { name: 'Command' }).fill('dark theme');
    await page.keyboard.press('Enter');
    await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
    const stored = () => readFile(join(home, 'state', 'preferences.json'), 'utf8').then(JSON.parse);
    await expect.poll(stored).toMatchObject({ version: 1, theme: 'dark' });

    await page.reload();
    await expect(design(page)).toBeVisible();
    await page.keyboard.press('Alt+1');
    await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
    await expect(page.getByRole('region', { name: 'Recent' })).toContainText('dmz-pivot');
  });
});

test('Open browses the folders of the server', { tag: '@browser' }, async ({ page, scratch }) => {
  await writeRange(scratch);
  await page.keyboard.press('ControlOrMeta+o');
  await page.getByRole('textbox', { name: 'Path' }).fill(scratch);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'one-box range' }).click();
  await expect(design(page)).toContainText('10.90.0.10');
});

test('a lost connection shows, and mends by itself', { tag: '@browser' }, async ({ page }) => {
  let cut = async () => {};
  let isDown = false;
  await page.routeWebSocket(/\/api/, (socket) => {
    if (isDown) return socket.close();
    socket.connectToServer();
    cut = () => socket.close();
  });
  await page.reload();
  await expect(page.getByRole('button', { name: /^dmz-pivot/ })).toBeVisible();
  isDown = true;
  await cut();
  await expect(page.getByText('Connection lost')).toBeVisible();
  isDown = false;
  await expect(page.getByText('Connection lost')).toBeHidden();
  await page.getByRole('button', { name: /^dmz-pivot/ }).click();
  await expect(design(page)).toContainText('10.80.20.10');
});

test('the welcome screen is accessible in both themes', { tag: '@browser' }, async ({ page }) => {
  await expect(page.getByRole('button', { name: /^dmz-pivot/ })).toBeVisible();
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme);
    expect(await violationsIn(page)).toEqual([]);
  }
});

test("the menu's Open shows what was chosen", { tag: '@desktop' }, async ({
  page,
  studio,
  scratch,
}) => {
  await expect(page.getByRole('button', { name: /^dmz-pivot/ })).toBeVisible();
  await studio.electron.evaluate(
    ({ dialog, Menu }, folder) => {
      dialog.showOpenDialog = async () => ({ filePaths: [folder] });
      Menu.getApplicationMenu().getMenuItemById('studio.open').click();
    },
    await writeRange(scratch),
  );
  await expect(design(page)).toContainText('10.90.0.10');
});

test('Choose a file asks the system for a file, not a folder', { tag: '@desktop' }, async ({
  page,
  studio,
  scratch,
}) => {
  await studio.electron.evaluate(
    ({ dialog }, file) => {
      dialog.showOpenDialog = async (_window, { properties }) => ({
        filePaths: properties.includes('openFile') ? [file] : [],
      });
    },
    join(await writeRange(scratch), 'range.yaml'),
  );
  await page.getByRole('button', { name: 'Choose a file…' }).click();
  await expect(design(page)).toContainText('10.90.0.10');
});

test('a dropped file with no path on disk says so', { tag: '@desktop' }, async ({ page }) => {
  await page.evaluate(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(['range:'], 'attachment.yaml'));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  });
  await expect(page.getByRole('alert')).toContainText('drop-has-no-path');
});

test('the window has no Node, no permission and no way out', { tag: '@desktop' }, async ({
  page,
  expectedErrors,
}) => {
  expectedErrors.push(/Content Security Policy|outside request/);
  const requests = [];
  const server = createServer((request, response) =>
    response.end(String(requests.push(request.url))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const seen = await page.evaluate(async (url) => {
      const script = Object.assign(document.createElement('script'), { text: 'window.ran = true' });
      document.head.append(script);
      location.href = url;
      return {
        globals: [typeof require, typeof process, typeof window.ran],
        bridge: Object.keys(window.rangeStudio),
        fetched: await fetch(url, { mode: 'no-cors' }).then(
          () => true,
          () => false,
        ),
        popup: window.open(url),
        notifications: await Notification.requestPermission(),
      };
    }, `http://127.0.0.1:${server.address().port}/`);
    expect(seen).toEqual({
      globals: ['undefined', 'undefined', 'undefined'],
      bridge: ['pathOf', 'paste'],
      fetched: false,
      popup: null,
      notifications: 'denied',
    });
    expect([page.url(), requests]).toEqual(['range-studio://app/', []]);
  } finally {
    server.close();
  }
});
