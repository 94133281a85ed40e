import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { resultOf } from '../../base/task.ts';
import { publicPem } from '../../storage/keys/key-files.ts';
import { trustKey } from '../../storage/keys/key-store.ts';
import { packFolder } from '../../storage/vault/pack.ts';
import { newKey, scratchHome } from '../../storage/vault/testing/sample.ts';
import { assessBatch, assessMember } from '../../verify/words/assess.ts';
import { findEvidence } from './find-evidence.ts';
import { issueReceipt, signEnvelope } from './receipt/receipt.ts';
import { reviewRecord } from './review.ts';
import { rewriteRun } from './testing/rewritten-run.ts';
import { verifyEach } from './verify-batch.ts';

const home = scratchHome(afterAll);

test('receipts count in the headline of their batch', { timeout: 120_000 }, async () => {
  const [sent, key] = [join(home, 'sent'), newKey()];
  const expectSeals = await rewriteRun(join(sent, 'run'));
  await rewriteRun(join(home, 'escaped'), { escapes: true });
  await trustKey('ours', publicPem(key));
  const [held, escaped] = await Promise.all(
    [join(sent, 'run'), join(home, 'escaped')].map((location) =>
      resultOf(reviewRecord({ location })),
    ),
  );
  const write = (path: string, receipt) => writeFileSync(join(sent, path), JSON.stringify(receipt));
  const verified = async () =>
    Array.fromAsync(verifyEach(sent, { found: await findEvidence(sent) }, { expectSeals }));

  const good = issueReceipt(held, key);
  write('good.json', good);
  expect(assessBatch(await verified()).sentence).toBe('Of these 2, 0 fail and 2 pass.');

  const statement = JSON.parse(Buffer.from(good.payload, 'base64').toString());
  statement.predicate.findings.containment.verdict = 'inconclusive';
  const untrue = signEnvelope(statement, key);
  write('untrue.json', untrue);
  write('violated.json', issueReceipt(escaped, key));
  write('stranger.json', issueReceipt(held, newKey()));
  mkdirSync(join(sent, '.inner'));
  await rewriteRun(join(sent, '.inner/run'));
  write('.inner/altered.json', { ...good, payload: untrue.payload });
  await packFolder(join(sent, '.inner'), join(sent, 'more.tgz'));
  rmSync(join(sent, '.inner'), { recursive: true });

  const members = await verified();
  const receipts = members.filter(({ receipt }) => receipt);
  expect(Object.fromEntries(receipts.map((one) => [one.name, assessMember(one).result]))).toEqual({
    'good.json': 'passes',
    'untrue.json': 'fails',
    'violated.json': 'violated',
    'stranger.json': 'unanchored',
    'more.tgz/.inner/altered.json': 'fails',
  });
  expect(assessBatch(members).result).toBe('fails');
});
