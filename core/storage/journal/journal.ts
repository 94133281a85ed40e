import { constants } from 'node:fs';
import { type FileHandle, mkdir, open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { StudioError } from '../../base/errors.ts';
import { syncFolder, unlessMissing } from '../../base/files.ts';
import { objectLines } from '../../base/json.ts';
import { linesOf } from '../../base/lines.ts';
import { withLock } from '../../base/lock.ts';
import { sha256 } from '../../base/sha256.ts';
import { chainAfter } from '../../format/journal/chain.ts';
import {
  asEntry,
  DIGEST,
  type Entry,
  type Item,
  JOURNAL_FILE,
  MAX_JOURNAL_BYTES,
  type NewEntry,
  ownArtifact,
} from '../../format/journal/entry.ts';
import { type Damage, findDamage } from './damage.ts';
import { putItem } from './items.ts';

const NEWLINE = 0x0a;

export type Append = (additions: NewEntry[]) => Promise<Entry[]>;

function parseLine(line: string): Entry | undefined {
  try {
    return asEntry(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** The end of the file, from the start of its last whole line or earlier. */
async function readTail(file: FileHandle, size: number): Promise<Buffer> {
  for (let length = 4096; ; length *= 8) {
    const tail = Buffer.alloc(Math.min(length, size));
    await file.read(tail, 0, tail.length, size - tail.length);
    if (tail.length === size || tail.toString().trim().split('\n').length > 2) return tail;
  }
}

/** An engagement's live store. Any number of processes may append to it at once. */
export class Journal {
  readonly folder: string;
  readonly #file: string;
  readonly #inTurn = pLimit(1);

  constructor(folder: string) {
    this.folder = folder;
    this.#file = join(folder, JOURNAL_FILE);
  }

  put(content: Parameters<typeof putItem>[1]): Promise<Item> {
    return putItem(this.folder, content);
  }

  /** The entries that parse. This checks nothing: verification does. */
  async entries(): Promise<Entry[]> {
    const bytes = await unlessMissing(readFile(this.#file));
    return bytes ? Array.from(objectLines(bytes), asEntry) : [];
  }

  /** One for each line, for people to read: a line that does not parse is there as `damaged`. */
  async lines(): Promise<Entry[]> {
    const bytes = await unlessMissing(readFile(this.#file));
    return Array.from(
      bytes ? linesOf(bytes) : [],
      (line) => parseLine(line.trim()) ?? asEntry({ kind: 'damaged', data: { line } }),
    );
  }

  damage(): Promise<Damage | null> {
    return findDamage(this.#file);
  }

  /** The entries are on disk once this returns. */
  append(...additions: NewEntry[]): Promise<Entry[]> {
    return this.exclusively((append) => append(additions));
  }

  /** Holds other writers off, so that what is appended can depend on what was read. */
  exclusively<T>(work: (append: Append) => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      return withLock(`${this.folder}.lock`, () => work((additions) => this.#write(additions)));
    });
  }

  async #write(additions: NewEntry[]): Promise<Entry[]> {
    const file = await open(this.#file, constants.O_RDWR | constants.O_CREAT, 0o600);
    try {
      const { size } = await file.stat();
      const tail = await readTail(file, size);
      const rest = tail.subarray(tail.lastIndexOf(NEWLINE) + 1);
      const lacksNewline = parseLine(rest.toString()) !== undefined;
      const torn = lacksNewline ? 0 : rest.length;
      const last = this.#lastEntry(tail.toString('utf8', 0, tail.length - torn));
      const notes = torn ? [ownArtifact('range-studio/torn-line', await this.put(rest))] : [];
      const { entries, text } = chainAfter(last, [...notes, ...additions], sha256);
      const bytes = Buffer.from(lacksNewline ? `\n${text}` : text);
      const start = size - torn;
      if (start + bytes.length > MAX_JOURNAL_BYTES) {
        const message = `${this.#file} has reached its limit of ${MAX_JOURNAL_BYTES / 2 ** 20} MiB.`;
        throw new StudioError('journal-full', message, 'Go on under a new engagement id.');
      }
      // Over the torn bytes, not after cutting them: a second crash must not hide the first.
      for (let done = 0; done < bytes.length; ) {
        done += (await file.write(bytes, done, bytes.length - done, start + done)).bytesWritten;
      }
      if (torn) await file.truncate(start + bytes.length);
      await file.sync();
      if (size === 0) await syncFolder(this.folder);
      return entries.slice(notes.length);
    } finally {
      await file.close();
    }
  }

  #lastEntry(text: string): Entry | undefined {
    const line = text.trim().split('\n').at(-1);
    if (!line) return undefined;
    const entry = parseLine(line);
    if (entry && DIGEST.test(entry.hash)) return entry;
    throw new StudioError(
      'journal-damaged',
      `The last line of ${this.#file} is not an entry, so nothing can be chained to it.`,
      'Restore the journal from a copy, or go on under a new engagement id.',
    );
  }
}
