import { setTimeout as delay } from 'node:timers/promises';
import type { Collector } from '../../definition/collectors.ts';
import { messageOf } from '../../errors.ts';
import { now } from '../../evidence/clock.ts';
import type { RecordWriter } from '../../evidence/writer.ts';
import { LineBatch } from './line-batch.ts';
import type { Reader } from './telemetry-readers.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Ships what one collector reads, with a line for each poll. Nothing here throws. */
export class TelemetryExport {
  /** Whether the collector has ever had anything to ship. */
  hasShipped = false;
  readonly #writer: RecordWriter;
  readonly #collector: Collector;
  readonly #read: Reader;
  readonly #meta: LineBatch;
  #polling: Promise<void> = Promise.resolve();
  #polls = 0;
  #errors = 0;
  #isFailing = false;
  #lastRead = now();

  constructor(writer: RecordWriter, collector: Collector, read: Reader) {
    this.#writer = writer;
    this.#collector = collector;
    this.#read = read;
    this.#meta = new LineBatch(writer, `telemetry-meta/${collector.name}`);
  }

  /** Polls until the signal fires, then once more. */
  async run(signal: AbortSignal): Promise<void> {
    const pause = Math.min(this.#collector.poll_s * 1000, LONGEST_TIMER_MS);
    while (!signal.aborted) {
      await this.#pollInTurn();
      await delay(pause, undefined, { signal }).catch(() => {});
    }
    await this.catchUp();
  }

  /** Polls now, and ships the lines held back. */
  async catchUp(): Promise<void> {
    await this.#pollInTurn();
    this.#meta.flush();
  }

  #pollInTurn(): Promise<void> {
    this.#polling = this.#polling.then(() => this.#poll());
    return this.#polling;
  }

  async #poll(): Promise<void> {
    const { name, guest } = this.#collector;
    const stream = `telemetry/${name}`;
    const start = now();
    const line = { kind: 'poll', collector: name, guest, poll: ++this.#polls, ...start };
    try {
      const { bytes, gap, fields } = await this.#read();
      const span = { start: this.#lastRead, end: now() };
      if (bytes.length > 0) this.#writer.append(stream, bytes, span);
      if (gap) this.#writer.gap(stream, gap, span);
      this.hasShipped ||= bytes.length > 0;
      this.#meta.add({ ...line, errors: this.#errors, ...fields });
      if (gap || this.#isFailing) this.#meta.flush();
      this.#isFailing = false;
      this.#lastRead = start;
    } catch (error) {
      const failure = { outcome: 'error', error: messageOf(error).slice(0, 300) };
      this.#meta.add({ ...line, errors: ++this.#errors, ...failure });
      if (this.#isFailing) return;
      this.#isFailing = true;
      this.#writer.gap(stream, 'poll-failed', { start, end: now() });
      this.#meta.flush();
    }
  }
}
