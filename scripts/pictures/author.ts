import { drawLine, selectNode } from '../../e2e/testing/design.ts';
import { runStatus } from '../../e2e/testing/run-view.ts';
import { button, expect, type Scene, takeSecret, trustIfAsked } from './scene.ts';

/** The steps of docs/author.md, so the scene fails if they stop working. */
export const author: Scene = async ({ page, shoot }) => {
  const set = async (key: string, value: string): Promise<void> => {
    await page.getByLabel(key, { exact: true }).fill(value);
    await page.keyboard.press('Enter');
  };
  await button(page, 'New range').click();
  await button(page, 'Create range').waitFor();
  await shoot('new-range');
  await button(page, 'Create range').click();
  await page.locator('.yaml-editor .view-line').first().waitFor();
  await button(page, 'Segment').click();
  await button(page, 'Host').click();
  await set('name', 'web');
  await drawLine(page, 'lan', 'web');
  await page.getByRole('button', { name: /^tcp\/80/ }).click();
  await button(page, 'Allow').click();
  await selectNode(page, 'web');
  await button(page, 'Add a recipe').click();
  await page.getByRole('option', { name: /^nginx/ }).click();
  await page.getByText('The image is now debian-server').waitFor();
  await shoot('draw');
  await button(page, 'Add a goal').click();
  await page.getByRole('option', { name: /^exfiltrate/ }).click();
  await set('path', '/var/www/html/backup.txt');
  await button(page, 'Edit the challenges').click();
  await set('prompt', 'The site at 10.10.2.10 has left a backup in the open. Submit it.');
  await button(page, 'Play…').click();
  await button(page, 'Start').click();
  await trustIfAsked(page);
  await expect(runStatus(page)).toHaveText(/Running|Failed|Kept up/);
  await takeSecret(page, 'web-exfiltrate', 'curl -s 10.10.2.10/backup.txt; echo');
  await button(page, 'Finish and score').click();
  await page.locator('.run-outcome > [data-tone=ok]', { hasText: 'Record sealed' }).waitFor();
  await shoot('scored');
};
