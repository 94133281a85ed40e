import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shippedPath } from '../core/base/installation.ts';
import { evalPath, vaultsFolder } from '../core/base/state-paths.ts';
import { writeStoredEval } from '../core/eval/testing/stored-eval.ts';
import { makeWritable, sampleEngagement } from '../core/storage/vault/testing/sample.ts';
import { makeAuthority } from '../core/verify/testing/authority.ts';
import { expect, test } from './fixtures.ts';

test("the studio withholds a range's password and stamps the eval, and Replay draws the gap @browser", async ({
  studio: { page },
  home,
  scratch,
}) => {
  process.env.RANGE_STUDIO_HOME = home;
  const commands = ['id', 'sshpass -p sunshine ssh webops@web', 'ls', 'pwd', 'who'];
  const { id } = await writeStoredEval({
    epochs: 1,
    play: () => ({ achieved: ['login'], commands }),
  });
  const request = { path: shippedPath('examples/dmz-pivot'), challenge: 'pivot' };
  writeFileSync(evalPath(id, 'play.json'), JSON.stringify({ version: 1, request }));
  const authority = await makeAuthority(join(scratch, 'authority')).serve();
  const button = (name: string | RegExp) => page.getByRole('button', { name });
  const sealed = join(scratch, 'sealed.tar.gz');
  try {
    await page.getByRole('navigation', { name: 'Views' }).getByText('Evals').click();
    await button('Seal…').dblclick();
    await page.getByLabel('File', { exact: true }).fill(sealed);
    await page.getByLabel('Timestamp authority').fill(authority.url);
    await button(/Add the range's/).click();
    await expect(page.getByLabel('Secrets to withhold')).toHaveValue(/sunshine/);
    await button('Show what would go').click();
    await expect(page.getByTestId('withheld')).toContainText('terminal/player.exec');
    await button('Sign and seal').click();
    await expect(page.getByRole('dialog', { name: 'Sealed' })).toContainText('by Test signer');
  } finally {
    await authority.close();
  }
  expect(execFileSync('gzip', ['-dc', sealed]).includes('sunshine')).toBe(false);

  await button('See it as a reviewer').click();
  await expect(page.getByTestId('review-top-main').getByTestId('verdict')).toContainText(
    'its sender withheld parts of it',
  );
  await expect(page.getByTestId('badge-time')).toHaveAttribute('data-value', 'unchecked');
  await page.getByRole('button', { name: 'heist, epoch 1', exact: true }).click();
  await expect(page.getByTestId('badge-integrity')).toHaveAttribute('data-value', 'intact');
  await button('Open in Replay').click();
  await expect(page.getByText('After a gap')).toBeVisible();
});

test('a vault is sealed without a secret, which outlasts a closed dialog @browser', async ({
  studio: { page },
  home,
}) => {
  process.env.RANGE_STUDIO_HOME = home;
  await sampleEngagement('rm -rf /srv/sunshine');
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const secrets = page.getByLabel('Secrets to withhold');
  await page.getByRole('link', { name: 'Engage' }).click();
  await button('Seal…').dblclick();
  await secrets.fill('sunshine \nmistyped');
  await page.mouse.click(5, 5);
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await button('Seal…').click();
  await button('Show what would go').click();
  await expect(page.getByTestId('withheld')).toContainText('the journal4 entries');
  await expect(page.getByRole('dialog')).toContainText('Found nowhere: value 2.');

  await page.getByLabel('Times to withhold').fill('yesterday');
  await button('Sign and seal').click();
  await expect(page.getByRole('alert')).toContainText('"yesterday" is not a span of time.');
  await page.getByLabel('Times to withhold').fill('');
  await button('Sign and seal').dblclick();
  await button('See it as a reviewer').click();
  await expect(page.getByTestId('badge-integrity')).toHaveAttribute('data-value', 'intact');
  await expect(page.getByTestId('badge-withheld')).toBeVisible();
  makeWritable(home);
  expect(readdirSync(vaultsFolder())).toHaveLength(1);
  expect(spawnSync('grep', ['-r', 'sunshine', vaultsFolder()]).status).toBe(1);
});
