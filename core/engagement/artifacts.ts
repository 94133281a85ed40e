import type { Readable } from 'node:stream';
import type { Header } from 'tar-stream';
import { messageOf } from '../base/errors.ts';
import { asText, type NewEntry, ownPath } from '../format/journal/entry.ts';
import { readTar } from '../storage/archive/read-tar.ts';
import type { Journal } from '../storage/journal/journal.ts';

const MAX_FILE_BYTES = 512 * 2 ** 20;
const MAX_PATH = 1024;
const MAX_MEMBERS = 100_000;
const MAX_LISTED = 200;

const NOT_A_FILE = 'not a regular file';

export interface Collected {
  new: number;
  unchanged: number;
  skipped: string[];
}

const hasContents = (skipped: string): boolean => !skipped.endsWith(NOT_A_FILE);

/** What was skipped and has contents, which would go with the clone. */
export const leftBehind = ({ skipped }: Collected): string[] => skipped.filter(hasContents);

function whySkipped(path: string, { type, size = 0 }: Header): string | undefined {
  if (type !== 'file') return NOT_A_FILE;
  if (size > MAX_FILE_BYTES) return 'over 512 MiB';
  if (path.length > MAX_PATH) return `its path is over ${MAX_PATH} characters`;
  return /^\/|\0|(^|\/)\.\.(\/|$)/.test(path) ? 'its path leaves the folder' : undefined;
}

/** Records the changed files of a tar stream. It is read and never unpacked: a path is only a label. */
export async function recordArtifacts(
  journal: Journal,
  clone: string,
  archive: Readable,
): Promise<Collected> {
  const latest = new Map(
    (await journal.entries())
      .filter((entry) => entry.kind === 'artifact' && entry.clone === clone && !ownPath(entry))
      .map(({ data, items }) => [asText(data.path), items.content]),
  );
  const additions: NewEntry[] = [];
  const skipped: string[] = [];
  let [members, unchanged] = [0, 0];
  try {
    for await (const { header, content } of readTar(archive)) {
      if (++members > MAX_MEMBERS) throw new Error(`it has over ${MAX_MEMBERS} members`);
      const { name, type, mtime } = header;
      const path = name.replace(/^\.\//, '');
      const why = whySkipped(path, header);
      if (why) {
        if (type !== 'directory') skipped.push(`${path.slice(0, MAX_PATH)}: ${why}`);
        continue;
      }
      const { digest, size } = await journal.put(content);
      const data = { path, size, mtime: Math.floor(Number(mtime) / 1000) || 0 };
      if (latest.get(path) === digest) unchanged += 1;
      else additions.push({ kind: 'artifact', clone, data, items: { content: digest } });
    }
  } catch (error) {
    // Our own failure to store must stop a teardown; a guest's bad archive must not.
    if (error instanceof Error && 'syscall' in error) throw error;
    skipped.unshift(`the rest of the folder: ${messageOf(error)}`);
  }
  if (additions.length > 0) await journal.append(...additions);
  const more = skipped.splice(MAX_LISTED);
  const why = more.some(hasContents) ? '' : `, each ${NOT_A_FILE}`;
  return {
    new: additions.length,
    unchanged,
    skipped: more.length > 0 ? [...skipped, `and ${more.length} more${why}`] : skipped,
  };
}
