/** `evidence verify --completes`: holds what was handed over later against the copy that lacked it. */

import { evalKind, readEval } from '../../core/analysis/eval/open-eval.ts';
import { type Compared, whyNotWhole } from '../../core/analysis/review/completes.ts';
import { onlyOne, openEvidence } from '../../core/analysis/review/open-evidence.ts';
import { digestFrom } from '../../core/analysis/review/sealed-eval/open-sealed.ts';
import { verifyOnly } from '../../core/analysis/review/verify-evidence.ts';
import { Journal } from '../../core/storage/journal/journal.ts';

const joined = (digests: unknown[]): string => digests.map(String).sort().join();

async function evalToCompare(path: string): Promise<Compared> {
  let logSha256: string | undefined;
  const {
    result,
    samples,
    withheld = [],
  } = await readEval(path, {
    async onContents({ logFile }) {
      logSha256 = logFile === null ? undefined : await digestFrom(logFile, 0);
    },
  });
  const records = samples.flatMap(({ seals }) => (seals ? joined(Object.values(seals)) : []));
  return { ok: result !== 'fails', records, withheld, logSha256 };
}

async function toCompare(path: string, secret: string | undefined): Promise<Compared> {
  if (await evalKind(path)) return evalToCompare(path);
  const opened = await openEvidence(path, { secret });
  try {
    const verdict = await verifyOnly(path, opened, {});
    const record = verdict.format === 'record' ? verdict : verdict.record;
    const seals = Object.values(record?.writers ?? {}).map(({ seal_digest }) => seal_digest);
    const hasEntries = verdict.ok && verdict.format !== 'record';
    const entries = hasEntries ? await new Journal(onlyOne(opened, path).path).entries() : [];
    const { ok, withheld = [] } = verdict;
    return { ok, records: record ? [joined(seals)] : [], withheld, entries };
  } finally {
    await opened.close();
  }
}

export async function whyIncomplete(
  later: string,
  earlier: string,
  secret?: string,
): Promise<string | undefined> {
  return whyNotWhole(await toCompare(later, secret), await toCompare(earlier, secret));
}
