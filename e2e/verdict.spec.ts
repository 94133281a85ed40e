import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PLAYED, rewriteRun } from '../core/analysis/review/testing/rewritten-run.ts';
import { publicPem } from '../core/storage/keys/key-files.ts';
import { packFolder } from '../core/storage/vault/pack.ts';
import { sealRecord } from '../core/storage/vault/seal-record.ts';
import { makeWritable, newKey } from '../core/storage/vault/testing/sample.ts';
import { dropFiles, expect, test } from './fixtures.ts';

const button = (page, name) => page.getByRole('button', { name, exact: true });
const headline = (page) => page.getByTestId('verdict');
const expectStanding = (page, standing: string) =>
  expect(headline(page)).toHaveAttribute('data-standing', standing);

function copyOfRun(to: string): string {
  cpSync(PLAYED, to, { recursive: true });
  return makeWritable(to);
}

function tamper(record: string): string {
  const chunk = join(record, 'chunks/host/pcap/lab/000000.bin');
  writeFileSync(chunk, readFileSync(chunk, 'latin1').replace('canary', 'canarx'), 'latin1');
  return record;
}

test("a vault's own key earns no green, a wrong one is remembered, and a refusal clears all @browser", async ({
  page,
  scratch,
  shell,
}) => {
  const manifest = { label: 'played', operator: 'op', authorization: 'ours' };
  const { vault } = await sealRecord(PLAYED, manifest, { into: scratch, key: newKey() });
  await dropFiles(page, makeWritable(vault));
  await expectStanding(page, 'warn');
  await dropFiles(page, join(vault, 'cosign.pub'));
  // A browser does not say where a dropped file was.
  if (shell === 'chromium') await expect(page.getByTestId('fingerprint')).toBeVisible();
  else await expect(page.getByText('What you gave does not anchor it.')).toBeVisible();
  await expectStanding(page, 'warn');

  writeFileSync(join(scratch, 'stranger.pub'), publicPem(newKey()));
  await dropFiles(page, join(scratch, 'stranger.pub'));
  await expectStanding(page, 'danger');
  await button(page, 'Open in Replay').click();
  const replay = page.getByRole('region', { name: 'Replay view' });
  await expect(replay.getByTestId('score')).toContainText('unverified');
  await expect(replay.getByText('achieved, it claims').first()).toBeVisible();
  await button(replay, 'Open in Review').click();
  await expectStanding(page, 'danger');
  await page.reload();
  await expectStanding(page, 'danger');

  writeFileSync(join(scratch, 'notes.txt'), 'not evidence');
  await dropFiles(page, join(scratch, 'notes.txt'));
  await expect(page.getByRole('alert')).toContainText('neither a range nor a record');
  await expect(headline(page)).toHaveCount(0);
  await dropFiles(page, vault, PLAYED);
  await expect(page.getByText('2 things were dropped together')).toBeVisible();
  await page.getByRole('link', { name: 'Run' }).click();
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('an archive of many shows the worst first, and no temporary path', async ({
  page,
  scratch,
}) => {
  const sent = join(scratch, 'sent');
  mkdirSync(sent);
  copyOfRun(join(sent, 'alice'));
  await rewriteRun(join(sent, 'bob'), { escapes: true });
  await packFolder(tamper(copyOfRun(join(scratch, 'carol'))), join(sent, 'carol.tgz'));
  await rewriteRun(join(sent, 'dave'), { sealed: false });
  writeFileSync(join(sent, 'erin.zip'), 'PK\x03\x04 cut short');
  await packFolder(sent, join(scratch, 'sent.tgz'));
  await dropFiles(page, join(scratch, 'sent.tgz'));
  await expectStanding(page, 'danger');
  const table = page.getByRole('table', { name: 'Verdicts' });
  await expect(table.locator('tbody tr')).toHaveText([
    /^sent\/erin.zip.*skipped/,
    /^sent\/carol.tgz.*fails/,
    /^sent\/bob.*violated.*0.75 valid/,
    /^sent\/dave.*unsealed/,
    /^sent\/alice.*held.*0.75 valid/,
  ]);
  await button(table, 'sent/erin.zip').click();
  await expect(page.getByRole('alert')).toHaveText(/^sent\/erin.zip cannot be unpacked/);
  await button(page, 'Back to the table').click();
  await expect(table).toBeVisible();

  tamper(copyOfRun(join(sent, '.git', 'frank')));
  await dropFiles(page, sent);
  await expect(headline(page)).toContainText('Of these 6, 2 fail');
});

test('findings on a dropped record, saved or not, outlast a reload and the copy @browser', async ({
  page,
  scratch,
}) => {
  const record = copyOfRun(join(scratch, 'run'));
  const bookmark = () => page.getByRole('button', { name: /^Bookmark/ }).first();
  await dropFiles(page, record);
  await button(page, 'Open in Replay').click();
  await page.getByLabel('Display filter').fill('udp');
  await page.keyboard.press('Enter');
  await bookmark().click();
  await page.getByLabel('Title').fill('Taken here');
  await page.getByLabel('Note').fill('Half a thought');
  await page.mouse.click(5, 450);
  await page.reload();
  await expect(page.getByLabel('Display filter')).toHaveValue('udp');
  await page.getByTestId('unsaved-finding').getByRole('button').click();
  await expect(page.getByLabel('Note')).toHaveValue('Half a thought');
  await button(page, 'Save').click();
  await expect(page.getByTestId('finding')).toContainText('Taken here');

  await dropFiles(page, record);
  await expect(page.getByText('A copy, as it was when dropped')).toBeVisible();
  await page.reload();
  await expect(page.getByText('A copy, as it was when dropped')).toBeVisible();
  await button(page, 'Open in Replay').click();
  await page.getByRole('tab', { name: /^Findings/ }).click();
  await expect(page.getByTestId('finding')).toContainText('Half a thought');

  writeFileSync(join(scratch, 'cut.zip'), 'PK\x03\x04 cut short');
  await dropFiles(page, join(scratch, 'cut.zip'));
  await expect(page.getByRole('alert')).toHaveText(/^cut.zip cannot be unpacked/);
});
