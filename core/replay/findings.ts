/** An analyst's bookmarks and notes. They lie beside the record, where they cannot change its verdict. */
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { decodeText } from '../definition/decode.ts';
import { StudioError } from '../errors.ts';
import { sha256 } from '../evidence/chain.ts';
import { isS3 } from '../evidence/s3/address.ts';
import { replaceJson, unlessMissing } from '../files.ts';
import { statePath } from '../folders.ts';
import { parseForSchema } from '../json.ts';
import { type Finding, findingsSchema } from './findings-format.ts';
import { LIMITS } from './limits.ts';

/** A record in a bucket has nothing beside it that we may write to, so its findings stay on this machine. */
export function findingsPath(location: string): string {
  if (isS3(location)) return statePath('findings', `${sha256(location)}.json`);
  return `${resolve(location)}.findings.json`;
}

/** In time order. A file that cannot be understood is an error, so that it is never written over. */
export async function readFindings(location: string): Promise<Finding[]> {
  const path = findingsPath(location);
  const found = await unlessMissing(stat(path));
  if (!found) return [];
  const bytes =
    found.isFile() && found.size <= LIMITS.textBytes ? await readFile(path) : Buffer.of();
  try {
    return findingsSchema.parse(parseForSchema(decodeText(bytes).text)).findings;
  } catch (cause) {
    const hint = 'Mend it or move it away. If a later Range Studio wrote it, update this one.';
    throw new StudioError(
      'invalid-findings',
      `${path} is not a findings file of version 1.`,
      hint,
      { cause },
    );
  }
}

let lastChange: Promise<unknown> = Promise.resolve();

export function changeFindings(
  location: string,
  change: { put?: Finding; remove?: string },
): Promise<Finding[]> {
  const changed = lastChange.then(async () => {
    const { put, remove } = change;
    const findings = (await readFindings(location)).filter(
      ({ id }) => id !== remove && id !== put?.id,
    );
    if (put && findings.push(put) > LIMITS.findings) {
      throw new StudioError(
        'too-many-findings',
        `A recording may have ${LIMITS.findings} findings.`,
        'Delete some first.',
      );
    }
    findings.sort((left, right) => left.wall - right.wall || left.id.localeCompare(right.id));
    await replaceJson(findingsPath(location), { version: 1, findings });
    return findings;
  });
  lastChange = changed.catch(() => undefined);
  return changed;
}
