import { readFile, stat } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { StudioError } from '../../core/base/errors.ts';
import { unlessMissing } from '../../core/base/files.ts';

const LARGEST_REPLACED_BYTES = 2 ** 26;

export function requireOutside(output: string, evidence: string): void {
  if (!`${resolve(output)}${sep}`.startsWith(`${resolve(evidence)}${sep}`)) return;
  const message = `Writing to ${output} would change the evidence at ${evidence}.`;
  throw new StudioError('invalid-output', message, 'Name a place outside it.');
}

/** An output may replace only an earlier one of its kind, which `sign` recognises. */
export async function requireReplaceable(output: string, sign: RegExp): Promise<void> {
  const found = await unlessMissing(stat(output));
  if (!found || found.isCharacterDevice() || found.isFIFO()) return;
  const isSmallFile = found.isFile() && found.size <= LARGEST_REPLACED_BYTES;
  if (isSmallFile && (found.size === 0 || sign.test(await readFile(output, 'utf8')))) return;
  throw new StudioError(
    'invalid-output',
    `${output} exists, and is something else.`,
    'Name a new file.',
  );
}
