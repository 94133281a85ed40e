import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from './fixtures.ts';
import { startInElectron } from './testing/shells.ts';

const design = (page) => page.getByRole('region', { name: 'Design view' });
const boundsOf = ({ electron }) =>
  electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].getBounds());
const recentLabels = ({ electron }) =>
  electron.evaluate(({ Menu }) =>
    Menu.getApplicationMenu()
      .getMenuItemById('recent')
      .submenu.items.map(({ label }) => label),
  );

test('the next launch has the same window, and lists what was opened', { tag: '@desktop' }, async ({
  studio,
  launcher,
  home,
}) => {
  await studio.electron.evaluate(({ Menu }) =>
    Menu.getApplicationMenu().getMenuItemById('example:dmz-pivot').click(),
  );
  await expect(design(studio.page)).toContainText('10.80.20.10');
  const copy = join(home, 'state', 'ranges', 'my-dmz-pivot', 'range.yaml');
  expect(await readFile(copy, 'utf8')).toContain('name: dmz-pivot');
  await expect.poll(() => recentLabels(studio)).toEqual([expect.stringMatching(/dmz-pivot/)]);

  await test.step("the editor's menu pastes, though the page may not read the clipboard", async () => {
    const { page, electron } = studio;
    await electron.evaluate(({ clipboard }) => clipboard.writeText(' # from the clipboard'));
    await page.locator('.yaml-editor .monaco-editor').click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Paste' }).hover();
    await page.keyboard.press('Enter');
    await expect(page.locator('.yaml-editor')).toContainText('from the clipboard');
    const reading = () => navigator.clipboard.readText().catch(({ name }) => name);
    expect(await page.evaluate(reading)).toBe('NotAllowedError');
    await page.keyboard.press('Control+Z');
    await expect(page.locator('.yaml-editor')).not.toContainText('from the clipboard');
  });

  const bounds = { x: 40, y: 60, width: 950, height: 600 };
  await studio.electron.evaluate(
    ({ BrowserWindow }, wanted) => BrowserWindow.getAllWindows()[0].setBounds(wanted),
    bounds,
  );
  const stored = () =>
    readFile(join(home, 'state', 'window.json'), 'utf8').then(JSON.parse, () => ({}));
  await expect.poll(stored).toMatchObject({ bounds });
  await studio.close();

  const next = await startInElectron(launcher.electron, { home });
  try {
    expect(await boundsOf(next)).toEqual(bounds);
    await next.electron.evaluate(({ Menu }) =>
      Menu.getApplicationMenu().getMenuItemById('recent').submenu.items[0].click(),
    );
    await expect(design(next.page)).toContainText('10.80.20.10');
  } finally {
    await next.close();
  }
});
