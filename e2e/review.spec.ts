import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import { verifyLocation } from '../core/analysis/review/review.ts';
import { shippedPath } from '../core/base/installation.ts';
import { sealEngagement } from '../core/engagement/seal.ts';
import { encrypter } from '../core/storage/archive/age.ts';
import { publicPem } from '../core/storage/keys/key-files.ts';
import { packFolder } from '../core/storage/vault/pack.ts';
import { makeWritable, newKey, sampleEngagement } from '../core/storage/vault/testing/sample.ts';
import { dropFiles, expect, runCli, test } from './fixtures.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const RECEIPT = 'a-run.receipt.json';
const receiptFixture = (name: string) => shippedPath('core/analysis/containment/fixtures', name);
const expectBadge = (page, name: string, value: string) =>
  expect(page.getByTestId(`badge-${name}`)).toHaveAttribute('data-value', value);
const confirmKey = (page) => page.getByRole('button', { name: 'The signer confirmed' }).click();

/** Writes a good vault and a tampered one into `sent`, and two public keys beside it. */
async function writeVaults(scratch: string, home: string) {
  process.env.RANGE_STUDIO_HOME = home;
  const [key, sent] = [newKey(), join(scratch, 'sent')];
  const engagement = await sampleEngagement(`echo ${MARKUP}`);
  const good = makeWritable((await sealEngagement(engagement, { into: sent, key })).vault);
  const tampered = join(sent, 'tampered.vault');
  cpSync(good, tampered, { recursive: true });
  const journal = join(tampered, 'journal.jsonl');
  writeFileSync(journal, readFileSync(journal, 'utf8').replace('"granted"', '"denied"'));
  writeFileSync(join(scratch, 'signer.pub'), publicPem(key));
  writeFileSync(join(scratch, 'stranger.pub'), publicPem(newKey()));
  return { sent, good, tampered };
}

test('a dropped vault is verified, anchored by a dropped key, and its tampered copy caught', async ({
  page,
  scratch,
  home,
}) => {
  const { good, tampered } = await writeVaults(scratch, home);
  writeFileSync(join(good, '.DS_Store'), 'litter');
  await dropFiles(page, good);
  await expectBadge(page, 'integrity', 'intact');
  await expectBadge(page, 'anchor', 'unanchored');
  const [sentence] = (await runCli(home, 'vault', 'verify', good)).split('\n');
  await expect(page.getByTestId('verdict')).toHaveText(sentence);
  await page.getByRole('button', { name: `echo ${MARKUP}` }).click();
  await expect(page.locator('.journal pre')).toHaveText('removed');

  await dropFiles(page, join(scratch, 'stranger.pub'));
  await expectBadge(page, 'anchor', 'mismatch');
  await dropFiles(page, join(scratch, 'signer.pub'));
  await expectBadge(page, 'anchor', 'unanchored');
  await confirmKey(page);
  await expectBadge(page, 'anchor', 'anchored');
  await expect(page.getByTestId('signer')).toContainText('the key you gave');

  const secret = await generateX25519Identity();
  const encrypt = encrypter({ recipients: [await identityToRecipient(secret)] });
  await packFolder(tampered, join(scratch, 'locked.age'), { encrypt });
  await dropFiles(page, join(scratch, 'locked.age'));
  await page.getByLabel('Passphrase or age identity').fill(secret);
  await page.getByRole('button', { name: 'Decrypt' }).click();
  await expectBadge(page, 'integrity', 'broken');
  await expect(page.getByTestId('verdict')).toContainText('an entry was edited (entry 4)');
  await expect(page.getByTestId('break').getByRole('listitem')).toHaveText([
    /2.*good/,
    /3.*good/,
    /4.*broken/,
    /5.*unverified/,
    /6.*unverified/,
  ]);
});

test('a record in an archive takes a dropped binding, and a receipt a dropped key', async ({
  page,
  scratch,
}) => {
  const record = receiptFixture('record-v1');
  await packFolder(record, join(scratch, 'run.tar.gz'));
  const seals = Object.values((await verifyLocation(record)).writers).map(
    ({ writer, seal_digest }) => [writer, seal_digest],
  );
  writeFileSync(
    join(scratch, 'binding.json'),
    JSON.stringify({ seals: Object.fromEntries(seals) }),
  );
  await dropFiles(page, join(scratch, 'run.tar.gz'));
  await expectBadge(page, 'anchor', 'unanchored');
  await dropFiles(page, join(scratch, 'binding.json'));
  await expect(page.getByRole('region', { name: 'Confirm the binding' })).toBeVisible();
  await expectBadge(page, 'anchor', 'unanchored');
  await page.getByRole('button', { name: 'It is mine' }).click();
  await expectBadge(page, 'anchor', 'anchored');

  await dropFiles(page, receiptFixture('receipt-v1.json'));
  await expectBadge(page, 'signature', 'unknown-signer');
  await expect(page.getByTestId('verdict')).toHaveAttribute('data-standing', 'warn');
  await dropFiles(page, receiptFixture('signer.pub'));
  await confirmKey(page);
  await expectBadge(page, 'containment', 'held');
});

test('one record with an altered receipt beside it is a batch that fails @browser', async ({
  page,
  scratch,
}) => {
  const sent = join(scratch, 'sent');
  cpSync(receiptFixture('record-v1'), join(sent, 'a-run'), { recursive: true });
  cpSync(receiptFixture('receipt-v1.json'), join(sent, RECEIPT));
  const receipt = JSON.parse(readFileSync(join(sent, RECEIPT), 'utf8'));
  const payload = btoa(`${atob(receipt.payload)} `);
  writeFileSync(join(sent, 'altered.json'), JSON.stringify({ ...receipt, payload }));
  await dropFiles(page, sent);
  await expect(page.getByTestId('verdict')).toContainText('Of these 3, 1 fails');
  await page.getByRole('button', { name: RECEIPT }).click();
  await expectBadge(page, 'record', 'matches');
  await expect(page.getByTestId('verdict')).toHaveAttribute('data-standing', 'warn');
});

test('a folder of many gives a sortable table and a report @browser', async ({
  page,
  scratch,
  home,
}) => {
  const { sent } = await writeVaults(scratch, home);
  cpSync(receiptFixture('record-v1'), join(sent, 'a-run'), { recursive: true });
  cpSync(receiptFixture('receipt-v1.json'), join(sent, RECEIPT));
  mkdirSync(join(sent, 'empty'));
  writeFileSync(join(sent, 'empty', 'journal.jsonl'), '');
  await dropFiles(page, sent);
  await expect(page.getByTestId('verdict')).toContainText('Of these 5, 1 fails, 1 was skipped');
  const names = page.getByRole('table', { name: 'Verdicts' }).locator('td button');
  await expect(names).toHaveText(['empty', 'tampered.vault', 'a-run', /shop-lab/, RECEIPT]);
  await page.getByRole('button', { name: 'Name', exact: true }).click();
  await expect(names).toHaveText(['a-run', RECEIPT, 'empty', /shop-lab/, 'tampered.vault']);
  await names.last().click();
  await expectBadge(page, 'integrity', 'broken');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Export report' }).click(),
  ]);
  const html = readFileSync(await download.path(), 'utf8');
  expect(html).toContain('This vault is broken');
  expect(html).toContain('echo &#60;img');
  await page.getByRole('button', { name: 'Back to the table' }).click();
  await expect(names).toHaveCount(5);
  await expect(page.getByRole('row', { name: RECEIPT })).toContainText('do not trust its signer');
  await page.getByRole('button', { name: RECEIPT }).click();
  await expectBadge(page, 'signature', 'unknown-signer');
});
