import { createHash, randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream, type WriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { finished, pipeline } from 'node:stream/promises';
import { legalStreamName } from '../../format/record/format.ts';
import type { TerminalSize } from '../channel/channel.ts';

const temporaryIn = (folder: string): string =>
  join(folder, `.tmp-${randomBytes(16).toString('hex')}`);

/** An asciicast v2 of one terminal, beside a local record. A convenience: the stream is the evidence. */
export class CastFile {
  readonly #folder: string;
  readonly #session: string;
  readonly #header: string;
  readonly #started = performance.now();
  readonly #eventsPath: string;
  readonly #events: WriteStream;

  constructor(folder: string, session: string, { cols, rows }: TerminalSize) {
    const timestamp = Math.floor(Date.now() / 1000);
    const header = { version: 2, width: cols, height: rows, timestamp, title: session };
    this.#folder = folder;
    this.#session = session;
    this.#header = `${JSON.stringify({ ...header, ir_session: session })}\n`;
    this.#eventsPath = temporaryIn(folder);
    // `close` reports a failure.
    this.#events = createWriteStream(this.#eventsPath).on('error', () => {});
  }

  add(code: 'o' | 'm' | 'r', text: string): void {
    const seconds = Math.round(performance.now() - this.#started) / 1000;
    this.#events.write(`${JSON.stringify([seconds, code, text])}\n`);
  }

  /** Publishes the file, which keeps its end when over the cap, and returns what vouches for it. */
  async close(capBytes: number): Promise<{ file: string; sha256: string }> {
    const file = `${legalStreamName(`terminal/${this.#session}`).replace('/', '-')}.cast`;
    const whole = temporaryIn(this.#folder);
    const hash = createHash('sha256');
    try {
      await finished(this.#events.end());
      const pieces = this.#pieces(Math.max(0, Math.ceil(this.#events.bytesWritten - capBytes)));
      const hashed = async function* (): AsyncGenerator<Buffer | string> {
        for await (const piece of pieces) {
          hash.update(piece);
          yield piece;
        }
      };
      await pipeline(hashed, createWriteStream(whole));
      await rename(whole, join(this.#folder, file));
      return { file, sha256: hash.digest('hex') };
    } finally {
      await Promise.all([whole, this.#eventsPath].map((path) => rm(path, { force: true })));
    }
  }

  async *#pieces(start: number): AsyncGenerator<Buffer | string> {
    yield this.#header;
    let isMidLine = start > 0;
    if (isMidLine) yield `${JSON.stringify([0, 'm', 'Earlier output is only in the record'])}\n`;
    for await (const piece of createReadStream(this.#eventsPath, { start })) {
      const from = isMidLine ? piece.indexOf('\n') + 1 : 0;
      isMidLine &&= from === 0;
      if (!isMidLine) yield piece.subarray(from);
    }
  }
}
