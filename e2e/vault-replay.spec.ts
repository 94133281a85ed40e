import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readFindings } from '../core/analysis/replay/findings.ts';
import { shippedPath } from '../core/base/installation.ts';
import { publicPem } from '../core/storage/keys/key-files.ts';
import { sealRecord } from '../core/storage/vault/seal-record.ts';
import { makeWritable, newKey } from '../core/storage/vault/testing/sample.ts';
import { dropFiles, expect, test } from './fixtures.ts';

const key = newKey();
const badge = (page, name: string) => page.getByTestId(`badge-${name}`);

test.use({
  initialPath: async ({ scratch }, use) => {
    const record = shippedPath('core/challenge/fixtures/played-v1');
    const manifest = { label: 'played', operator: 'op', authorization: 'ours' };
    await use(makeWritable((await sealRecord(record, manifest, { into: scratch, key })).vault));
  },
});

test("a run's vault shows its score, and keeps its name, anchor and findings in Replay @browser", async ({
  page,
  initialPath: vault,
}) => {
  await page.getByLabel('Public key').fill(publicPem(key));
  await page.getByRole('button', { name: 'Check against this' }).click();
  await page.getByRole('button', { name: 'The signer confirmed' }).click();
  await expect(badge(page, 'anchor')).toHaveAttribute('data-value', 'anchored');
  await expect(page.getByTestId('containment')).toBeVisible();
  await page.getByRole('button', { name: 'Trace loot in Replay' }).click();

  const replay = page.getByRole('region', { name: `Replay of ${basename(vault)}` });
  await expect(replay.getByTitle('anchor: anchored')).toBeVisible();
  await replay
    .getByRole('button', { name: /^Bookmark/ })
    .first()
    .click();
  await page.getByLabel('Title').fill('Taken here');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect.poll(() => readFindings(vault)).toMatchObject([{ title: 'Taken here' }]);

  await replay.getByRole('tab', { name: 'Search' }).click();
  await replay.getByRole('tab', { name: 'Search' }).focus();
  await page.keyboard.press('ControlOrMeta+f');
  await expect(page.getByLabel('Search everything')).toBeFocused();
});

test('a vault that was opened can be verified again, and a dropped copy cannot @browser', async ({
  page,
  initialPath: vault,
}) => {
  await expect(badge(page, 'integrity')).toHaveAttribute('data-value', 'intact');
  const journal = join(vault, 'journal.jsonl');
  const lines = readFileSync(journal, 'utf8').split('\n');
  writeFileSync(journal, lines.with(19, lines[19].replace('chunks', 'chunkz')).join('\n'));
  await page.getByRole('button', { name: 'Verify again' }).click();
  await expect(page.getByTestId('break').getByRole('listitem')).toHaveText([
    ...[/18.*good/, /19.*good/, /20.*broken/, /21.*unverified/, /22.*unverified/],
  ]);
  await expect(badge(page, 'coverage')).toContainText('not worked out for a vault that is broken');
  await expect(page.getByText(/Not listed: \d+ entries/)).toBeVisible();

  await dropFiles(page, vault);
  await expect(page.getByText('A copy, as it was when dropped')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Verify again' })).toHaveCount(0);
});
