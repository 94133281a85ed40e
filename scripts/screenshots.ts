/**
 * Takes the pictures in docs/images from a real run of the example. It needs a build, Chromium and
 * an engine. Name a folder to get every picture there instead, in both themes.
 */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { shippedPath } from '../core/installation.ts';
import {
  buildFromDesign,
  enter,
  runFromDesign,
  runStatus,
  terminalOf,
  writeRange,
} from '../e2e/testing/run-view.ts';
import { launchChromium, startInBrowser } from '../e2e/testing/shells.ts';

const DOCUMENTED = ['run', 'build-failed', 'welcome'];
const [everythingFolder] = process.argv.slice(2);

async function shoot(page: Page, name: string): Promise<void> {
  if (!everythingFolder && !DOCUMENTED.includes(name)) return;
  const folder = resolve(everythingFolder ?? shippedPath('docs', 'images'));
  await page.mouse.move(30, 600);
  for (const theme of everythingFolder ? (['light', 'dark'] as const) : (['dark'] as const)) {
    await page.emulateMedia({ colorScheme: theme });
    await page.locator(`html[data-theme=${theme}]`).waitFor();
    const path = join(folder, theme === 'dark' ? `${name}.png` : `${name}-light.png`);
    await page.screenshot({ path, animations: 'disabled' });
  }
}

async function runExample(page: Page): Promise<void> {
  await shoot(page, 'welcome');
  await page.getByRole('button', { name: /^dmz-pivot/ }).click();
  await runFromDesign(page);
  await page.locator('[data-stage=recipe][data-outcome=ok]').nth(2).waitFor({ timeout: 600_000 });
  await shoot(page, 'building');
  await expect(runStatus(page)).toHaveText('Running', { timeout: 600_000 });
  await enter(page, 'attacker', 'nmap -n -Pn -p 22,80,5432 10.80.20.10', /Nmap done/);
  await page.getByRole('button', { name: 'Split terminal' }).click();
  await page.getByRole('menuitem', { name: 'attacker' }).click();
  await enter(page, 'attacker-2', 'export PGPASSWORD=tide-table-47');
  await enter(page, 'attacker-2', "psql -h 10.80.20.10 -U shop -c 'table orders'", /3 rows/);
  await expect(page.getByTestId('segment-internal')).toContainText(/\d\d packets/);
  await shoot(page, 'run');
  await page.getByRole('tab', { name: 'Checks' }).click();
  await page.getByTestId('guest-web').click();
  await expect(terminalOf(page, 'web')).toContainText('#');
  await shoot(page, 'checks');
  await page.getByRole('tab', { name: 'Stages' }).click();
  await page.getByRole('button', { name: 'Stop', exact: true }).click();
  await page.getByText('Record sealed').waitFor({ timeout: 60_000 });
  await shoot(page, 'sealed');
  await page.keyboard.press('ControlOrMeta+k');
  await shoot(page, 'palette');
  await page.keyboard.press('Escape');
}

async function failBuild(page: Page, scratch: string): Promise<void> {
  const script = `echo "Checking the site's configuration"\n"$IR_EXEC" -- cat /etc/shop/site.conf`;
  const folder = await writeRange(scratch, script);
  await page.getByRole('button', { name: 'Open…' }).first().click();
  await page.getByRole('button', { name: 'Parent folder' }).waitFor();
  await shoot(page, 'open');
  await page.getByRole('textbox', { name: 'Path' }).fill(folder);
  await page.keyboard.press('Enter');
  await buildFromDesign(page);
  await expect(runStatus(page)).toHaveText('Kept up', { timeout: 120_000 });
  await shoot(page, 'build-failed');
}

const scratch = await mkdtemp(join(tmpdir(), 'range-studio-'));
const browser = await launchChromium();
const studio = await startInBrowser(browser, {
  home: join(scratch, 'home'),
  scale: everythingFolder ? 1 : 1.5,
});
try {
  await runExample(studio.page);
  await failBuild(studio.page, scratch);
} catch (error) {
  if (everythingFolder) await shoot(studio.page, 'stopped-here');
  throw error;
} finally {
  await studio.close();
  await browser.close();
  await rm(scratch, { recursive: true, force: true });
}
