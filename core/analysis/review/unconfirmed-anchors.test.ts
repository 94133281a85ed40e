import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { resultOf } from '../../base/task.ts';
import { folderSource } from '../../storage/folder/folder-source.ts';
import { publicPem } from '../../storage/keys/key-files.ts';
import { newKey, sampleEngagement, scratchHome } from '../../storage/vault/testing/sample.ts';
import { checkVault } from '../../verify/testing/check.ts';
import { assessReceipt } from '../../verify/words/assess.ts';
import { checkReceiptFile } from './receipt/receipt-file.ts';
import { reviewRecord } from './review.ts';
import { rewriteRun } from './testing/rewritten-run.ts';

const home = scratchHome(afterAll);
const WRONG = '0'.repeat(64);

test('doubted seals can fail a record, and cannot anchor it', { timeout: 120_000 }, async () => {
  const location = join(home, 'run');
  const seals = await rewriteRun(location);
  const shown = async (expectSeals, doubtsSeals) => {
    const review = await resultOf(reviewRecord({ location, expectSeals, doubtsSeals }));
    return `${review.report.badges.anchor} ${review.anchoredBy}`;
  };
  expect(
    await Promise.all([
      shown(seals, true),
      shown(seals, false),
      shown({ ...seals, host: WRONG }, true),
    ]),
  ).toEqual(['unanchored unconfirmed', 'anchored given', 'mismatch given']);
});

test('a doubted hash can fail a journal, and cannot anchor it', async () => {
  const { journal } = await sampleEngagement();
  const last = (await journal.entries()).at(-1)?.hash;
  const shown = async (head, doubtsHead) => {
    const { report } = await checkVault(folderSource(journal.folder), 'journal', {
      head,
      digestOrigin: doubtsHead ? 'unknown' : 'outside',
    });
    return [report.badges.anchor, report.anchored_entries > 0, report.head_unconfirmed];
  };
  expect(await shown(last, true)).toEqual(['unanchored', false, true]);
  expect(await shown(last, false)).toEqual(['anchored', true, undefined]);
  expect(await shown(WRONG, true)).toEqual(['mismatch', false, undefined]);
});

test("a receipt's unknown signer is amber, and red only against a key that was given", async () => {
  const file = shippedPath('core/analysis/containment/fixtures/receipt-v1.json');
  const standing = async (publicKey?) =>
    assessReceipt(await checkReceiptFile({ file, publicKey })).standing;
  expect([await standing(), await standing(publicPem(newKey()))]).toEqual(['warn', 'danger']);
});
