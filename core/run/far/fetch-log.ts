import { appendFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { PRIVATE, unlessMissing } from '../../base/files.ts';
import { objectLines } from '../../base/json.ts';
import { positiveSetting } from '../../base/settings.ts';
import { runPath } from '../../base/state-paths.ts';
import type { FetchedLine } from '../../format/run/far.ts';
import { jsonLine, misbehaved } from './protocol.ts';

const MEBIBYTE = 2 ** 20;
const DEFAULT_WRITER_MB = 4096;
/** For the manifests and the events. */
const SPARE_MB = 2048;
/** What a file or a line is taken to cost, however small it is. */
const LEAST_BYTES = 256;

/** What has been taken from a far owner so far, so that another process can go on from there. */
export class FetchLog {
  readonly offsets = { events: 0, record: 0 };
  readonly files = new Map<string, { sha256: string; size: number }>();
  readonly #path: string;
  #bytes = 0;

  private constructor(id: string) {
    this.#path = runPath(id, 'fetched.jsonl');
  }

  static async open(id: string): Promise<FetchLog> {
    const log = new FetchLog(id);
    const bytes = await unlessMissing(readFile(log.#path));
    for (const line of bytes ? objectLines(bytes) : []) log.#count(line as unknown as FetchedLine);
    // Ends a line that a crash tore.
    if (bytes) log.#append('\n');
    return log;
  }

  /** Keeps the other machine from filling this one's disk with more than a run can write. */
  requireRoom(size: number): void {
    const limitMb = 2 * positiveSetting('EVIDENCE_MAX_MB', DEFAULT_WRITER_MB) + SPARE_MB;
    if (this.#bytes + size > limitMb * MEBIBYTE) throw misbehaved(`sent more than ${limitMb} MiB`);
  }

  add(line: FetchedLine): void {
    this.#count(line);
    this.#append(jsonLine(line));
  }

  #count({ from, at, size, key, sha256 }: FetchedLine): void {
    this.offsets[from] = at;
    this.#bytes += Math.max(size, LEAST_BYTES);
    if (key && sha256) this.files.set(key, { sha256, size });
  }

  /** A line that is lost only means that its item is fetched again. */
  #append(text: string): void {
    try {
      appendFileSync(this.#path, text, { mode: PRIVATE.file });
    } catch {}
  }
}
