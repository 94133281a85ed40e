import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { shippedPath } from '../../core/installation.ts';
import { runCli } from '../../e2e/testing/shells.ts';
import type { Scene } from './scene.ts';

export const engagement: Scene = async ({ page, home, scratch, shoot }) => {
  const cli = (command: string): Promise<string> => runCli(home, ...command.split(' '));
  await cp(shippedPath('examples', 'engagements'), join(scratch, 'engagements'), {
    recursive: true,
  });
  await runCli(home, 'engagement', 'define', join(scratch, 'engagements', 'shop-lab.json'));
  await cli('engagement provision shop-lab');
  try {
    await cli('clone start shop-lab');
    for (const command of ['id', 'ip -brief address', 'nmap --version'])
      await cli(`exec shop-lab shop-attacker -- ${command}`);
    await cli('evidence collect shop-lab');
    // It needs approval, so it fails and leaves a request.
    await cli('exec shop-lab shop-attacker -- rm -rf /tmp/scan').catch(() => {});
    await page.getByRole('link', { name: 'Engage' }).click();
    await page.getByTestId('request').waitFor();
    await shoot('engagements');
  } finally {
    await cli('engagement teardown shop-lab');
  }
};
