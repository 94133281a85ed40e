/** Verifies the members of a batch: its records, journals, vaults and sealed evals, and then its receipts. */

import { stat } from 'node:fs/promises';
import { toFailure } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import type { EvalReport } from '../../verify/eval/report.ts';
import { passes, receiptResult } from '../../verify/pass-rule.ts';
import type { Verdict } from '../../verify/report.ts';
import type { Member } from '../../verify/words/assess.ts';
import { failureAt, type Opened, type Reached, reachEach } from './open-evidence.ts';
import type { CheckedReceipt } from './receipt/check-receipt.ts';
import { verifierPool } from './review.ts';
import { type EvidenceOptions, located, verifyFound } from './verify-evidence.ts';

export interface BatchOptions extends EvidenceOptions {
  /** An eval is read by way of its records, and so from above. Without this, one is skipped. */
  verifyEval?(path: string): Promise<EvalReport>;
}

export interface Outcome extends Member, Pick<Reached, 'name' | 'path' | 'archive'> {
  eval?: EvalReport;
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

function noteSeals(sealed: Sealed, { name, path, archive, verdict }: Outcome): void {
  if (!verdict) return;
  const record = verdict.format === 'record' ? verdict : verdict.record;
  const seals = sealsOf(verdict);
  // A receipt's findings cannot be worked out from a part of its record.
  if (verdict.ok && seals && !verdict.withheld && record?.badges.integrity === 'intact')
    sealed.set(seals, archive?.name === name ? archive.path : path);
}

async function checkReceipt(
  file: string,
  sealed: Sealed,
  { secret, pool, timestampRoots }: EvidenceOptions,
): Promise<Pick<Outcome, 'receipt' | 'record'>> {
  const { checkReceiptFile } = await import('./receipt/receipt-file.ts');
  const alone = await checkReceiptFile({ file, timestampRoots });
  const record = sealed.get(sealsKey(Object.values(alone.seals)));
  // What was unpacked from an earlier archive is gone.
  if (record === undefined || !(await unlessMissing(stat(record)))) return { receipt: alone };
  return {
    receipt: await checkReceiptFile({ file, record, secret, timestampRoots }, pool),
    record,
  };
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

/** Never rejects: one that cannot be read is skipped. */
async function outcomeOf(
  root: string,
  one: Reached,
  sealed: Sealed,
  options: BatchOptions,
): Promise<Outcome> {
  const { name, path, archive } = one;
  const place = { name, path, archive, isReceipt: one.kind === 'receipt' };
  try {
    if (place.isReceipt) return { ...place, ...(await checkReceipt(path, sealed, options)) };
    if (one.kind === 'eval' && options.verifyEval)
      return { ...place, eval: await options.verifyEval(path) };
    const { report } = await verifyFound(root, one, options);
    return { ...place, verdict: located(report, archive?.path ?? path) };
  } catch (error) {
    return { ...place, failure: one.failure ?? failureAt(one, toFailure(error)) };
  }
}

/** Verifies a few at a time, and answers in order. One that is skipped does not stop the rest. */
export async function* verifyEach(
  root: string,
  opened: Omit<Opened, 'close'>,
  options: BatchOptions = {},
): AsyncGenerator<Outcome> {
  const sealed: Sealed = new Map();
  const pool = verifierPool(options.signal);
  const underWay: Promise<Outcome>[] = [];

  async function* finishAllBut(count: number): AsyncGenerator<Outcome> {
    while (underWay.length > count) {
      const outcome = await (underWay.shift() as Promise<Outcome>);
      options.signal?.throwIfAborted();
      noteSeals(sealed, outcome);
      yield outcome;
    }
  }

  try {
    for await (const one of reachEach(root, opened, options)) {
      // A receipt is checked against a record before it.
      if (one.kind === 'receipt') yield* finishAllBut(0);
      underWay.push(outcomeOf(root, one, sealed, { ...options, pool }));
      // What was unpacked from an archive may be removed once the next is asked for, and an eval
      // has processes of its own.
      yield* finishAllBut(one.archive || one.kind === 'eval' ? 0 : pool.appetite);
    }
    yield* finishAllBut(0);
  } finally {
    await pool.close();
  }
}
