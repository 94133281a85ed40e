/** What a search for evidence makes of each folder and file, on a disk or in a browser. */
import { StudioError } from '../../base/errors.ts';
import type { EvidenceFormat } from '../../format/evidence-format.ts';
import { DIGEST } from '../../format/journal/entry.ts';
import type { Container } from '../../storage/archive/marks.ts';

const MAX_FOLDERS = 20_000;
const MAX_FOUND = 5000;
export const ARCHIVE_NAME = /\.(zip|tar|tgz|tar\.gz|age)$/i;
/** Containers with no mark at their start. */
const OTHER_NAME = /\.(iso|dmg|gpg|pgp|tar\.\w+|z\d\d|(?:zip|7z)\.\d+)$/i;
/** Verifying the evidence accounts for every file in these. */
export const OWN_FOLDERS = {
  record: ['chunks', 'manifests'],
  journal: ['items'],
  vault: ['items'],
};

export const RECEIPT_MARK = { text: '"payloadType"', withinBytes: 2048 };
export const WHAT_TO_CHOOSE =
  'Choose a record, a journal or a vault, as a folder, a zip or a tar.gz, or an eval.';

/** Evidence whose index was deleted must fail, not drop out of a list of many. */
export async function guttedFormat(
  inside: (name: string) => Promise<string[]>,
): Promise<EvidenceFormat | undefined> {
  if ((await inside('chunks')).some((name) => name === 'host' || name === 'driver'))
    return 'record';
  return (await inside('items')).some((name) => DIGEST.test(name)) ? 'journal' : undefined;
}

/** Its records could each pass, with the signature and the log's say left behind. */
export function unpackedEval(path: string): StudioError {
  const message = `${path} is what a sealed eval holds, without its signature.`;
  const hint = 'Open the sealed file as it was sent. If this is that file, its start is damaged.';
  return new StudioError('unsupported-format', message, hint);
}

/** By its content or its name: a zip that was cut short or renamed must not drop out either. */
export function asArchive(
  path: string,
  container?: Container,
): 'archive' | StudioError | undefined {
  if (container ? container.canOpen : ARCHIVE_NAME.test(path)) return 'archive';
  const format = container?.format ?? OTHER_NAME.exec(path)?.[1];
  if (!format) return undefined;
  const message = `${path} is in a format that is not opened (${format}), and may hold evidence.`;
  return new StudioError(
    'unsupported-archive',
    message,
    'Unpack it yourself, and open the folder.',
  );
}

export function requireFew(root: string, folders: number, found: number): void {
  if (folders <= MAX_FOLDERS && found <= MAX_FOUND) return;
  const message = `${root} holds over ${MAX_FOLDERS} folders or ${MAX_FOUND} records.`;
  throw new StudioError('record-too-large', message, 'Choose a folder further in.');
}

export function noEvidence(path: string, isEmpty = false): StudioError {
  if (isEmpty) return new StudioError('empty-record', `${path} is empty.`, WHAT_TO_CHOOSE);
  const message = `${path} is not a record, a journal or a vault.`;
  return new StudioError('not-a-record', message, WHAT_TO_CHOOSE);
}
