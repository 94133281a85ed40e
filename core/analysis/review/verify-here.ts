/**
 * Verifies in the calling thread, which it blocks. A process starts for every verification, so
 * what only some of them need is imported when they do.
 */
import type { EvidenceFormat } from '../../format/evidence-format.ts';
import { folderSource } from '../../storage/folder/folder-source.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import type { Anchors, Options } from '../../verify/inputs.ts';
import type { Verdict } from '../../verify/report.ts';
import { type CheckedRecord, type CheckedVault, verify } from '../../verify/verify.ts';
import { withAnalysis } from './run-analysis.ts';
import { isInOpenedEval } from './sealed-eval/is-sealed.ts';

export interface VerifyRequest {
  location: string;
  format: EvidenceFormat;
  /** The user's trusted keys are always tried too. */
  anchors: Omit<Anchors, 'keptSeals' | 'trustedKeys'>;
  /** Fall back on the binding that this machine kept for a record's run. */
  useKept?: boolean;
  /** The run known to have written here. It finds that binding even when the seals are gone. */
  leaseId?: string;
  shallow?: boolean;
  withDetails?: boolean;
}

export interface Verified extends Partial<Pick<CheckedRecord, 'anchoredBy'>> {
  report: Verdict;
}

export async function verifyVaultHere(
  location: string,
  format: 'journal' | 'vault',
  anchors: Anchors,
  onProgress?: Options['onProgress'],
): Promise<CheckedVault> {
  const keys = format === 'vault' ? await import('../../storage/keys/key-store.ts') : undefined;
  const trustedKeys = keys?.forChecking(await keys.trustedKeys());
  const options = { ...withAnalysis, format, onProgress };
  return verify(folderSource(location), { ...anchors, trustedKeys }, options);
}

export async function verifyHere(
  { location, format, anchors, useKept, leaseId, shallow, withDetails }: VerifyRequest,
  onProgress?: Options['onProgress'],
): Promise<Verified> {
  const details = withDetails ? await import('./details.ts') : undefined;
  if (format !== 'record') {
    const vault = await verifyVaultHere(location, format, anchors, onProgress);
    return details?.vaultDetails(folderSource(location), vault) ?? { report: vault.report };
  }
  const kept = useKept ? await import('../../storage/record/binding.ts') : undefined;
  const keptSeals: Anchors['keptSeals'] = kept && ((ids) => kept.keptSeals([leaseId, ...ids]));
  const { source, digester } = await openRecord(location);
  const acceptsWithheld = isInOpenedEval(location);
  const options = { ...withAnalysis, format, shallow, acceptsWithheld, digester, onProgress };
  const record = await verify(source, { ...anchors, keptSeals }, options);
  return details?.recordDetails(record) ?? { report: record.report, anchoredBy: record.anchoredBy };
}
