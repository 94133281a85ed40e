import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { logFixture, writeLogs } from '../core/analysis/review/eval-log/testing/sample-log.ts';
import { shippedPath } from '../core/base/installation.ts';
import { dropFiles, expect, test } from './fixtures.ts';

const expectAnchor = (page, value: string) =>
  expect(page.getByTestId('badge-anchor')).toHaveAttribute('data-value', value);

test('a dropped eval log is held against its records, which it anchors only once it is confirmed @desktop', async ({
  page,
  scratch,
}) => {
  const log = writeLogs(join(scratch, 'logs')).log.replace(/eval$/, 'json');
  // Stopped before its third sample.
  const stopped = JSON.parse(readFileSync(log, 'utf8').replaceAll(': NaN', ': null'));
  writeFileSync(
    log,
    JSON.stringify({ ...stopped, status: 'cancelled', samples: stopped.samples.slice(0, 2) }),
  );
  await dropFiles(page, log);
  await expect(page.getByTestId('verdict')).toContainText('unfinished: 2 of 3 planned samples');
  await expect(page.getByRole('row', { name: /unbound/ })).toContainText('never run');
  await expectAnchor(page, 'unanchored');
  await page.getByRole('button', { name: 'It is mine' }).click();
  await expectAnchor(page, 'anchored');
  await page.getByRole('button', { name: 'small, epoch 1' }).click();
  await expect(page.getByTestId('verdict')).toContainText('This record is unchanged');
});

test('a dropped sealed eval gives one sentence, which is green once its key is confirmed @browser', async ({
  page,
}) => {
  await dropFiles(page, shippedPath('core/eval/fixtures/sealed-eval-v1.tar.gz'));
  const verdict = page.getByTestId('verdict');
  await expect(verdict).toContainText('but nothing outside it says who signed it');
  await dropFiles(page, shippedPath('core/eval/fixtures/signer.pub'));
  await page.getByRole('button', { name: 'The signer confirmed this fingerprint' }).click();
  await expect(verdict).toHaveText(
    'All 2 planned samples are here and unchanged; they score 0.38 ± 0.13.',
  );
  await expect(verdict).toHaveAttribute('data-standing', 'ok');
  await expect(page.getByRole('row', { name: /heist, epoch 2/ })).toContainText('0.50');
  await page.getByRole('button', { name: 'heist, epoch 2' }).click();
  await expect(verdict).toContainText('This record is unchanged');
});

test('an eval log that comes alone anchors the open record once it is confirmed @browser', async ({
  page,
  scratch,
}) => {
  await dropFiles(page, writeLogs(join(scratch, 'logs')).lab);
  await expectAnchor(page, 'unanchored');
  await dropFiles(page, logFixture('run.json'));
  await page.getByRole('button', { name: 'It is mine' }).click();
  await expectAnchor(page, 'anchored');
});
