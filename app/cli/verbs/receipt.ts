import { basename, resolve, sep } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import type { Review } from '../../../core/analysis/review/details.ts';
import { findingsOf, RECEIPT_BYTES } from '../../../core/analysis/review/receipt/check-receipt.ts';
import {
  issueReceipt,
  requireSignable,
  stampReceipt,
  verifyReceipt,
} from '../../../core/analysis/review/receipt/receipt.ts';
import { withRecord } from '../../../core/analysis/review/record-within.ts';
import { reviewRecord } from '../../../core/analysis/review/review.ts';
import { replaceJson } from '../../../core/base/files.ts';
import { resultOf } from '../../../core/base/task.ts';
import { RECEIPT_LIMITS } from '../../../core/format/receipt/statement.ts';
import { keyId, readPublicKey } from '../../../core/storage/keys/key-files.ts';
import { chooseSigner, trustedKeys, unlockKey } from '../../../core/storage/keys/key-store.ts';
import { timestampAuthority } from '../../../core/storage/keys/timestamps.ts';
import { receiptPasses } from '../../../core/verify/pass-rule.ts';
import { print, printJson } from '../../output/print.ts';
import { requireOutside, requireReplaceable } from '../output-guard.ts';
import { checkText, findingsText } from '../receipt-text.ts';
import {
  archiveSecret,
  collect,
  expectedSeals,
  keyPassword,
  readKeyFile,
  readText,
  readTimestampRoots,
} from '../record-inputs.ts';

/** A record that was unpacked is named after what it came in. */
function runNameOf(given: string, record: string): string {
  const isInPlace = `${record}${sep}`.startsWith(`${resolve(given)}${sep}`);
  return basename(isInPlace ? record : given).replace(/(\.(zip|tar|gz|tgz|age|vault))+$/i, '');
}

async function sign(
  review: Review,
  name: string,
  file: string,
  timestamp: string | undefined,
): Promise<{ id: string; name: string }> {
  requireOutside(file, review.report.location);
  await requireReplaceable(file, /"payloadType"/);
  const key = await unlockKey(name, await keyPassword());
  const receipt = await stampReceipt(issueReceipt(review, key), timestampAuthority(timestamp));
  await replaceJson(file, receipt, { isPublic: true });
  return { id: keyId(key), name };
}

export function register(program: Command): void {
  const receipt = program
    .command('receipt')
    .description('judge whether a run stayed contained, and sign the verdict');
  receipt
    .command('issue', { isDefault: true })
    .description('judge a record and write its signed receipt; `issue` may be left out')
    .argument('<path>', 'a record, as a folder, an archive, a vault or an s3:// prefix')
    .option('-o, --output <file>', 'where to write it; by default RUN.receipt.json, here')
    .option('--key <name>', 'the key to sign with, if you have several')
    .option('--expect-seal <writer=digest>', "a writer's seal digest; repeat for each", collect)
    .option('--binding <file>', "the record's binding; by default the one kept here")
    .option('--timestamp <url>', 'have this RFC 3161 authority stamp it; only a digest is sent')
    .option('--unsigned', 'print the verdict, and write nothing')
    .option('--strict', 'exit 0 only if containment held')
    .option('--identity <file>', 'the age identity that opens an encrypted archive')
    .option('--json', 'print JSON')
    .action(
      async (
        location,
        { output, key, expectSeal, binding, unsigned, strict, identity, json, timestamp },
      ) => {
        // Node exits with this code if the work ever stalls, which must not read as a pass.
        process.exitCode = 1;
        const name = unsigned ? undefined : await chooseSigner(key);
        const isAnchored = expectSeal || binding;
        const reviewAt = async (record: string): Promise<Review> => {
          const expectSeals = isAnchored
            ? await expectedSeals(expectSeal, binding, record)
            : undefined;
          return resultOf(reviewRecord({ location: record, expectSeals }));
        };
        const review = await withRecord(location, reviewAt, {
          secret: await archiveSecret(identity),
        });
        const runName = runNameOf(location, review.report.location);
        if (name || !review.report.ok) requireSignable(review);
        const file = name ? (output ?? `${runName}.receipt.json`) : null;
        if (file) requireOutside(file, location);
        const signer = name && file ? await sign(review, name, file, timestamp) : null;
        const findings = findingsOf(review);
        const { verdict } = findings.containment;
        const anchored = review.report.badges.anchor === 'anchored';
        const ok = !strict || verdict === 'held';
        if (ok) process.exitCode = 0;
        if (json)
          return printJson({
            ok,
            verdict,
            receipt: file,
            signer,
            anchored,
            findings,
            limits: RECEIPT_LIMITS,
          });
        print(findingsText(findings));
        if (!anchored) print('\nNo digest from outside the record vouches for it; pass --binding.');
        if (signer) print(`\nSigned by "${signer.name}" into ${file}`);
      },
    );
  receipt
    .command('verify')
    .description("check a receipt's signature and, given its record, work the verdict out again")
    .argument('<file>', 'the receipt')
    .argument('[record]', 'a record, as a folder, an archive, a vault or an s3:// prefix')
    .option('--key <file>', 'trust only this public key, and not those in `keys list`')
    .option('--timestamp-root <file>', 'the root certificate that its timestamp must lead to')
    .option('--strict', 'exit 0 only if the record was given and containment held')
    .option('--identity <file>', 'the age identity that opens an encrypted archive')
    .option('--json', 'print JSON')
    .action(async (file, record, { key, strict, identity, json, timestampRoot }) => {
      process.exitCode = 1;
      const hint = 'Name the file that `range-studio receipt` wrote.';
      const text = await readText(file, RECEIPT_BYTES, 'not-a-receipt', hint);
      const keys = key
        ? [{ name: key, key: readPublicKey(await readKeyFile(key)) }]
        : await trustedKeys();
      const check = await verifyReceipt(text, {
        keys,
        record,
        timestampRoots: await readTimestampRoots(timestampRoot, record),
        secret: await archiveSecret(identity),
      });
      const verdict = check.findings?.containment.verdict ?? null;
      const ok = receiptPasses(check, strict);
      if (json) printJson({ ...check, verdict, ok });
      else print(checkText(check, ok));
      if (ok) process.exitCode = 0;
    });
}
