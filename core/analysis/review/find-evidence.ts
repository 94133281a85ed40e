import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { readEnd, unlessMissing } from '../../base/files.ts';
import { JOURNAL_FILE } from '../../format/journal/entry.ts';
import { isLitter } from '../../format/litter.ts';
import { ROOT_FILE } from '../../format/vault/file-names.ts';
import { archiveKind } from '../../storage/archive/kind.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { logFormat } from './eval-log/log-format.ts';
import { isSealedEval } from './sealed-eval/is-sealed.ts';
import { archiveAt, type Found, searchFolder } from './search-folder.ts';
import { noEvidence, RECEIPT_MARK, WHAT_TO_CHOOSE } from './search-rules.ts';

export async function fileKind(path: string): Promise<Found['kind'] | undefined> {
  if (await archiveKind(path)) return 'archive';
  const { text, withinBytes } = RECEIPT_MARK;
  const ends = [
    await readEnd(path, 'first', withinBytes),
    await readEnd(path, 'last', withinBytes),
  ];
  return Buffer.concat(ends).includes(text) ? 'receipt' : undefined;
}

/** Everything that can be reviewed at or inside a path: at least one thing, or it throws. */
export async function findEvidence(
  given: string,
  label: string = given,
): Promise<[Found, ...Found[]]> {
  if (isS3(given)) return [{ kind: 'record', path: given }];
  const path = resolve(given);
  const stats = await unlessMissing(stat(path));
  if (!stats) throw new StudioError('record-not-found', `${label} does not exist.`, WHAT_TO_CHOOSE);
  if (stats.isDirectory()) {
    const [first, ...others] = await searchFolder(path);
    if (first) return [first, ...others];
    if ((await readdir(path)).every(isLitter)) throw noEvidence(label, true);
  } else if (stats.isFile()) {
    if ((await isSealedEval(path)) || (await logFormat(path))) return [{ kind: 'eval', path }];
    const kind = await fileKind(path);
    if (kind) return [{ kind, path }];
    const other = await archiveAt(path);
    if (other?.failure) return [other];
    if ([JOURNAL_FILE, ROOT_FILE].includes(basename(path)))
      return findEvidence(dirname(path), label);
  }
  throw noEvidence(label);
}
