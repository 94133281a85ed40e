import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { shippedPath } from '../../core/base/installation.ts';
import { runCli } from '../../e2e/testing/shells.ts';
import { button, expect, type Scene } from './scene.ts';

export const engagement: Scene = async ({ page, home, scratch, shoot }) => {
  const cli = (command: string): Promise<string> => runCli(home, ...command.split(' '));
  await cp(shippedPath('examples', 'engagements'), join(scratch, 'engagements'), {
    recursive: true,
  });
  await runCli(home, 'engagement', 'define', join(scratch, 'engagements', 'shop-lab.json'));
  await page.getByRole('link', { name: 'Engage' }).click();
  await button(page, 'Provision').click();
  await button(page, 'Trust and continue').waitFor();
  await shoot('engagement-trust');
  await button(page, 'Trust and continue').click();
  await page.getByText('Provisioning…').waitFor();
  await shoot('engagement-provisioning');
  for (const step of ['Start', 'Connect']) await button(page, step).click({ timeout: 900_000 });
  await button(page, 'Disconnect').waitFor();

  const site = 'exec shop-lab shop-attacker -- curl -s 127.0.0.1:3000';
  await page.getByLabel('Command', { exact: true }).fill('curl -s 127.0.0.1:3000/robots.txt');
  await page.keyboard.press('Enter');
  await page.getByText('Disallow').waitFor();
  await cli(`${site}/backup/`);
  // These need approval, so each fails and leaves a request.
  for (const command of [
    `${site}/backup/gift-cards.csv`,
    'exec shop-lab shop-attacker -- rm -rf /tmp/scan',
  ])
    await cli(command).catch(() => {});
  await page.getByLabel('Your name').fill('the lead');
  await expect(page.getByTestId('request')).toHaveCount(2);
  await button(page, 'Approve once').first().click();
  await page.getByTestId('grant').waitFor();
  await expect(button(page, 'Approve once')).toBeEnabled();
  await shoot('engagements');

  await button(page, 'Tear down').click();
  await button(page, 'Collect and tear down').click();
  await page.getByText('seal the journal').waitFor();
  await button(page, 'Seal…').click();
  await button(page, 'Sign and seal').click();
  await button(page, 'Done').click();
  await page.getByText('open the vault as').waitFor();
  await shoot('engagement-sealed');
};
