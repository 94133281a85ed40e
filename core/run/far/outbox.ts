import { EventEmitter, once } from 'node:events';
import { appendFileSync, createReadStream, statSync } from 'node:fs';
import { parseLines } from '../../base/lines.ts';
import { ItemReader, jsonLine } from './protocol.ts';

/** What a far owner has to tell, on its disk, so that any client can go on from where the last stopped. */
export class Outbox<Item extends object> {
  readonly #file: string;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #isClosed = false;

  constructor(file: string) {
    this.#file = file;
    // Ends a line that a crash tore.
    this.#append('\n');
  }

  add(item: Item): void {
    this.#append(jsonLine(item));
  }

  close(): void {
    this.#isClosed = true;
    this.#changes.emit('change');
  }

  /** Each item after an offset, with the offset of the next, until it is closed. */
  async *read(from: number, signal: AbortSignal): AsyncGenerator<Item & { at: number }> {
    for (let [start, seen] = [from, from]; ; ) {
      const { size } = statSync(this.#file);
      if (size <= seen) {
        if (this.#isClosed) return;
        await once(this.#changes, 'change', { signal });
        continue;
      }
      seen = size;
      const file = createReadStream(this.#file, { start, end: size - 1 });
      try {
        const reader = new ItemReader(file);
        for (let line = await reader.line(); line; line = await reader.line()) {
          for (const item of parseLines(Buffer.from(line), undefined))
            yield { ...(item as Item), at: start + reader.position };
        }
        start += reader.position;
      } finally {
        file.destroy();
      }
    }
  }

  /** A full disk loses the item, and must not stop the run. */
  #append(text: string): void {
    try {
      appendFileSync(this.#file, text);
    } catch {}
    this.#changes.emit('change');
  }
}
