import { expect, test } from 'vitest';
import { verifyLocation } from '../../analysis/review/review.ts';
import { shippedPath } from '../../base/installation.ts';

test('the sample record, written by version 0.1.0, still verifies whole', async () => {
  expect(await verifyLocation(shippedPath('examples', 'sample-record'))).toMatchObject({
    badges: { integrity: 'intact', seal: 'complete', anchor: 'unanchored', coverage: 'full' },
    problems: [],
  });
});
