/** An analyst's bookmarks and notes. They lie beside the record, where they cannot change its verdict. */

import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import pLimit from 'p-limit';
import { StudioError } from '../../base/errors.ts';
import { readAtMost, replaceJson, unlessMissing } from '../../base/files.ts';
import { checkShape, parseForSchema } from '../../base/json.ts';
import { formatBytes } from '../../base/quantities.ts';
import { sha256 } from '../../base/sha256.ts';
import { findingsFile } from '../../base/state-paths.ts';
import { decodeUnicode } from '../../base/unicode.ts';
import type { FindingsFile } from '../../format/findings.ts';
import { type Finding, findingsSchema, MOST_FINDINGS } from '../../format/findings.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { LIMITS } from '../limits.ts';

const BY_CONTENT = 'content:';

/** Where there is nothing lasting to write beside, as in a bucket, findings stay on this machine. */
export function findingsPath(notebook: string): string {
  if (isS3(notebook) || notebook.startsWith(BY_CONTENT)) return findingsFile(sha256(notebook));
  return `${resolve(notebook)}.findings.json`;
}

/**
 * What a recording's findings are kept under: its location or, for a temporary copy, its content.
 * Those made on a copy show on the original too, unless it has its own.
 */
export async function notebookOf(
  location: string,
  content: string,
  isTemporary: boolean,
): Promise<string> {
  const byContent = BY_CONTENT + content;
  const [hasOwn, hasKept] = [location, byContent].map((one) => existsSync(findingsPath(one)));
  if (!isTemporary) return hasKept && !hasOwn ? byContent : location;
  if (hasOwn && !hasKept) {
    const findings = await readFindings(location).catch(() => undefined);
    // The file that came with it cannot be read, which Replay says when it asks for it.
    if (!findings) return location;
    await replaceJson(findingsPath(byContent), { version: 1, findings } satisfies FindingsFile);
  }
  return byContent;
}

/** In time order. A file that cannot be understood is an error, so that it is never written over. */
export async function readFindings(location: string): Promise<Finding[]> {
  const path = findingsPath(location);
  const found = await unlessMissing(stat(path));
  if (!found) return [];
  const bytes = found.isFile() ? await readAtMost(path, LIMITS.textBytes) : undefined;
  const json = bytes && parseForSchema(decodeUnicode(bytes));
  const { data, fault } = checkShape(findingsSchema, json);
  if (data) return data.findings;
  const unread = bytes
    ? 'it is not valid JSON'
    : `it is not a file of at most ${formatBytes(LIMITS.textBytes)}`;
  const why =
    json === undefined ? unread : `${fault.path.join('.') || 'its content'} is missing or wrong`;
  const hint = 'Mend it or move it away. If a later Range Studio wrote it, update this one.';
  throw new StudioError(
    'invalid-findings',
    `${path} is not a findings file of version 1: ${why}.`,
    hint,
  );
}

const inTurn = pLimit(1);

export function changeFindings(
  location: string,
  change: { put?: Finding; remove?: string },
): Promise<Finding[]> {
  return inTurn(async () => {
    const { put, remove } = change;
    const findings = (await readFindings(location)).filter(
      ({ id }) => id !== remove && id !== put?.id,
    );
    if (put && findings.push(put) > MOST_FINDINGS) {
      throw new StudioError(
        'too-many-findings',
        `A recording may have ${MOST_FINDINGS} findings.`,
        'Delete some first.',
      );
    }
    findings.sort((left, right) => left.wall - right.wall || left.id.localeCompare(right.id));
    await replaceJson(findingsPath(location), { version: 1, findings } satisfies FindingsFile);
    return findings;
  });
}
