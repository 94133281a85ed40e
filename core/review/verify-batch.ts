/** Verifies the members of a batch: its records, journals and vaults, and then its receipts. */
import { stat } from 'node:fs/promises';
import { toFailure } from '../errors.ts';
import { unlessMissing } from '../files.ts';
import type { ReceiptCheck } from '../receipt/receipt.ts';
import { failureAt, type Opened, type Reached, reachEach } from './open-evidence.ts';
import type { Found } from './search-folder.ts';
import type { Member, Verdict } from './verdict.ts';
import { type EvidenceOptions, located, verifyFound, verifyRecord } from './verify-evidence.ts';

export interface Outcome
  extends Member,
    Pick<Reached, 'name' | 'path' | 'archive' | 'expectSeals'> {
  /** An eval log would anchor it, if the reviewer vouched for that log. */
  awaitsLog?: boolean;
}

/** Where each sound record of a batch can be read, by its seal digests. */
type Sealed = Map<string, string>;

const sealsKey = (digests: unknown[]): string => digests.toSorted().join();

function noteSeals(sealed: Sealed, { name, path, archive }: Reached, verdict: Verdict): void {
  const record = verdict.format === 'record' ? verdict : verdict.record;
  if (!verdict.ok || !record || record.badges.integrity !== 'intact') return;
  const digests = Object.values(record.writers).map(({ seal_digest }) => seal_digest);
  sealed.set(sealsKey(digests), archive?.name === name ? archive.path : path);
}

async function checkReceipt(file: string, sealed: Sealed): Promise<ReceiptCheck> {
  const { checkReceiptFile } = await import('./receipt-file.ts');
  const alone = await checkReceiptFile({ file });
  const record = sealed.get(sealsKey(Object.values(alone.seals)));
  // What was unpacked from an earlier archive is gone.
  const isThere = record !== undefined && (await unlessMissing(stat(record)));
  return isThere ? checkReceiptFile({ file, record }) : alone;
}

type Finding = Pick<Outcome, 'expectSeals' | 'awaitsLog'> & { verdict: Verdict };

async function verifyMember(root: string, one: Found, options: EvidenceOptions): Promise<Finding> {
  const verdict = await verifyFound(root, one, options);
  if (!one.expectSeals || !options.doubtsLog || verdict.badges.anchor !== 'anchored')
    return { verdict, expectSeals: one.expectSeals };
  const unaided = await verifyRecord(one.path, options);
  return { verdict: unaided, awaitsLog: unaided.badges.anchor === 'unanchored' };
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
    const place = { name, path, archive };
    try {
      if (one.kind === 'receipt') {
        yield { ...place, receipt: await checkReceipt(path, sealed) };
        continue;
      }
      const { verdict, ...anchoring } = await verifyMember(root, one, options);
      noteSeals(sealed, one, verdict);
      yield { ...place, ...anchoring, verdict: archive ? located(verdict, archive.path) : verdict };
    } catch (error) {
      options.signal?.throwIfAborted();
      yield { ...place, expectSeals, failure: one.failure ?? failureAt(one, toFailure(error)) };
    }
  }
}
