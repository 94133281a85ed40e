import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { shippedPath } from '../core/base/installation.ts';
import { dropFiles, expect, test } from './fixtures.ts';

const record = shippedPath('core/analysis/containment/fixtures/record-v1');
test.use({ initialPath: record });

test('Review draws coverage, and holds containment only while it is full @browser', async ({
  studio: { page },
  scratch,
}) => {
  await expect(page.getByTestId('badge-coverage')).toHaveAttribute('data-value', 'full');
  await expect(page.getByRole('img', { name: 'pcap/lab: 100% covered' })).toBeVisible();
  await expect(page.getByTestId('containment')).toHaveAttribute('data-value', 'held');

  // With one writer gone every chain still replays, and only the declaration shows the loss.
  const copy = join(scratch, 'host-only');
  for (const folder of ['chunks', 'manifests']) {
    await cp(join(record, folder, 'host'), join(copy, folder, 'host'), { recursive: true });
  }
  await dropFiles(page, copy);
  await expect(page.getByTestId('badge-coverage')).toHaveAttribute('data-value', 'partial');
  await expect(page.getByTestId('badge-integrity')).toHaveAttribute('data-value', 'intact');
  await expect(
    page.getByRole('row', { name: /exec\/box.*canary was sent and never seen/ }),
  ).toBeVisible();
  await expect(page.getByTestId('containment')).toHaveAttribute('data-value', 'inconclusive');
});
