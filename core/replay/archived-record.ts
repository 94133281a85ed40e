import { unpack } from '../archive/unpack.ts';
import { StudioError } from '../errors.ts';
import { findEvidence } from '../review/find-evidence.ts';
import type { LoadOptions } from './load-recording.ts';

/** Unpacks an archive into the scratch folder, and returns where its one record is. */
export async function unpackRecord(
  archive: string,
  { scratch, onProgress }: LoadOptions,
): Promise<string> {
  await unpack(archive, scratch, { onProgress });
  const [{ kind, path }, ...others] = await findEvidence(scratch, archive);
  if (kind === 'record' && others.length === 0) return path;
  throw new StudioError(
    others.length > 0 ? 'several-records' : 'unsupported-format',
    `${archive} does not hold exactly one record of a run.`,
    'Open it in Review, and go on to Replay from there.',
  );
}
