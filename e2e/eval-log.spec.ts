import { join } from 'node:path';
import { logFixture, writeLogs } from '../core/analysis/review/eval-log/testing/sample-log.ts';
import { dropFiles, expect, test } from './fixtures.ts';

const expectAnchor = (page, value: string) =>
  expect(page.getByTestId('badge-anchor')).toHaveAttribute('data-value', value);

test('a dropped eval log anchors the records beside it only once it is confirmed @desktop', async ({
  page,
  scratch,
}) => {
  await dropFiles(page, writeLogs(join(scratch, 'logs')).log);
  await page.getByRole('button', { name: 'small_1_1' }).click();
  await expectAnchor(page, 'unanchored');
  await page.getByRole('button', { name: 'Back to the table' }).click();
  await page.getByRole('button', { name: 'It is mine' }).click();
  await page.getByRole('button', { name: 'small_1_1' }).click();
  await expectAnchor(page, 'anchored');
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
