/** Verifies the members of a batch: its records, journals and vaults, and then its receipts. */

import { stat } from 'node:fs/promises';
import { toFailure } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { passes, receiptResult } from '../../verify/pass-rule.ts';
import type { Verdict } from '../../verify/report.ts';
import type { Member } from '../../verify/words/assess.ts';
import { failureAt, type Opened, type Reached, reachEach } from './open-evidence.ts';
import type { CheckedReceipt } from './receipt/receipt-file.ts';
import { type EvidenceOptions, located, verifyFound } from './verify-evidence.ts';

export interface Outcome
  extends Member,
    Pick<Reached, 'name' | 'path' | 'archive' | 'expectSeals'> {
  /** An eval log would anchor it, if the reviewer vouched for that log. */
  awaitsLog?: boolean;
  receipt?: CheckedReceipt;
  /** Of a receipt: the record that it was checked against. */
  record?: string;
  /** Whether it is a receipt, even one that could not be read. */
  isReceipt?: boolean;
}

/** Where each sound record of a batch can be read, by its seal digests. */
type Sealed = Map<string, string>;

const sealsKey = (digests: unknown[]): string => digests.toSorted().join();

function sealsOf(verdict: Verdict): string | undefined {
  const record = verdict.format === 'record' ? verdict : verdict.record;
  if (!record) return undefined;
  return sealsKey(Object.values(record.writers).map(({ seal_digest }) => seal_digest));
}

function noteSeals(sealed: Sealed, { name, path, archive }: Reached, verdict: Verdict): void {
  const record = verdict.format === 'record' ? verdict : verdict.record;
  const seals = sealsOf(verdict);
  if (verdict.ok && seals && record?.badges.integrity === 'intact')
    sealed.set(seals, archive?.name === name ? archive.path : path);
}

async function checkReceipt(
  file: string,
  sealed: Sealed,
  secret: string | undefined,
): Promise<Pick<Outcome, 'receipt' | 'record'>> {
  const { checkReceiptFile } = await import('./receipt/receipt-file.ts');
  const alone = await checkReceiptFile({ file });
  const record = sealed.get(sealsKey(Object.values(alone.seals)));
  // What was unpacked from an earlier archive is gone.
  if (record === undefined || !(await unlessMissing(stat(record)))) return { receipt: alone };
  return { receipt: await checkReceiptFile({ file, record, secret }), record };
}

/** The one member of a batch whose others are all that member's own, sound receipts. */
export function soleSubject(outcomes: Outcome[]): Outcome | undefined {
  const [subject, other] = outcomes.filter(({ isReceipt }) => !isReceipt);
  if (!subject || other) return undefined;
  const isOwnAndSound = ({ receipt }: Outcome): boolean =>
    receipt !== undefined &&
    passes(receiptResult(receipt)) &&
    (!subject.verdict || sealsOf(subject.verdict) === sealsKey(Object.values(receipt.seals)));
  return outcomes.every((one) => one === subject || isOwnAndSound(one)) ? subject : undefined;
}

/** Verifies each in turn. One that cannot be read is skipped, and does not stop the rest. */
export async function* verifyEach(
  root: string,
  opened: Omit<Opened, 'close'>,
  options: EvidenceOptions = {},
): AsyncGenerator<Outcome> {
  const sealed: Sealed = new Map();
  for await (const one of reachEach(root, opened, options)) {
    const { name, path, archive, expectSeals } = one;
    const place = { name, path, archive, isReceipt: one.kind === 'receipt' };
    try {
      if (place.isReceipt) {
        yield { ...place, ...(await checkReceipt(path, sealed, options.secret)) };
        continue;
      }
      const { report, anchoredBy } = await verifyFound(root, one, options);
      noteSeals(sealed, one, report);
      const verdict = located(report, archive?.path ?? path);
      // A log that is doubted has had no say, unless it failed the record.
      yield expectSeals && anchoredBy !== 'given'
        ? { ...place, verdict, awaitsLog: anchoredBy === 'unconfirmed' }
        : { ...place, verdict, expectSeals };
    } catch (error) {
      options.signal?.throwIfAborted();
      yield { ...place, expectSeals, failure: one.failure ?? failureAt(one, toFailure(error)) };
    }
  }
}
