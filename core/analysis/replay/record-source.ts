/** Reaches the record at a path, which may be in an archive, a vault or both. */
import { readdir } from 'node:fs/promises';
import { StudioError } from '../../base/errors.ts';
import { folderFormat } from '../../format/evidence-format.ts';
import type { Source } from '../../format/source.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import { isS3 } from '../../storage/s3/address.ts';
import type { Digester } from '../../verify/inputs.ts';
import type { VaultReport, VerifyProgress } from '../../verify/report.ts';
import { anchorsOf } from '../review/anchor-origin.ts';
import { isSingle, openEvidence } from '../review/open-evidence.ts';
import { noRecord, unsoundVault } from '../review/record-within.ts';
import { verifyVaultHere } from '../review/verify-here.ts';
import type { ReplayAnchors } from './types.ts';

export interface SourceOptions {
  /** An empty folder, which must outlast the recording. */
  scratch: string;
  anchors?: ReplayAnchors;
  onProgress?(progress: VerifyProgress): void;
}

export interface RecordSource {
  source: Source;
  digester?: Digester;
  /** The verdict on the vault that holds it. */
  vault?: VaultReport;
}

/** Unpacks an archive into the scratch folder, and returns where its one record or vault is. */
export async function unpackRecord(
  archive: string,
  { scratch, onProgress }: SourceOptions,
): Promise<string> {
  // The scratch folder is its caller's to remove, with all that is unpacked into it.
  const { found } = await openEvidence(archive, { onProgress, within: scratch });
  const [{ kind, path }] = found;
  if ((kind === 'record' || kind === 'vault') && isSingle(found)) return path;
  throw new StudioError(
    found.length > 1 ? 'several-records' : 'unsupported-format',
    `${archive} does not hold exactly one record of a run.`,
    'Open it in Review, and go on to Replay from there.',
  );
}

/** `label` is what the user opened. */
export async function recordSource(
  path: string,
  label: string,
  { anchors = {}, onProgress }: SourceOptions,
): Promise<RecordSource> {
  if (isS3(path) || folderFormat(path, await readdir(path)) !== 'vault') return openRecord(path);
  const given = await anchorsOf(anchors, path);
  const { report, held } = await verifyVaultHere(path, 'vault', given, onProgress);
  if (!held) throw report.ok ? noRecord(label) : unsoundVault(report);
  return { source: held.source, digester: held.digester, vault: report };
}
