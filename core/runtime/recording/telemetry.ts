import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../base/errors.ts';
import { LONGEST_TIMER_MS } from '../../base/waiting.ts';
import type { Stamp } from '../../format/record/format.ts';
import type { TelemetryPoll } from '../../format/streams/observers.ts';
import type { Collector } from '../../model/definition/collectors.ts';
import { now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';
import { LineBatch } from './line-batch.ts';
import type { Reader } from './telemetry-readers.ts';
import { Postponed } from './telemetry-readers.ts';

const MOST_POLLS_OWED = 64;

/** Ships what one collector reads, with a line for each poll. Nothing here throws. */
export class TelemetryExport {
  /** Whether the collector has ever had anything to ship. */
  hasShipped = false;
  readonly #writer: RecordWriter;
  readonly #collector: Collector;
  readonly #read: Reader;
  readonly #stream: string;
  readonly #meta: LineBatch<'telemetry-meta'>;
  #polling: Promise<unknown> = Promise.resolve();
  #polls = 0;
  #errors = 0;
  #attempts = 0;
  #isFailing = false;
  #lastRead = now();

  constructor(writer: RecordWriter, collector: Collector, read: Reader) {
    this.#writer = writer;
    this.#collector = collector;
    this.#read = read;
    this.#stream = `telemetry/${collector.name}`;
    this.#meta = new LineBatch(writer, `telemetry-meta/${collector.name}`);
  }

  /** A command's log is read from its first cursor on, so that comes before the guests are ready. */
  async begin(): Promise<void> {
    if (this.#collector.source.kind === 'command') await this.#inTurn(() => this.#poll(true));
  }

  /** Polls until the signal fires, then once more. */
  async run(signal: AbortSignal): Promise<void> {
    const pause = Math.min(this.#collector.poll_s * 1000, LONGEST_TIMER_MS);
    while (!signal.aborted) {
      await this.#inTurn(() => this.#poll(false));
      await delay(pause, undefined, { signal }).catch(() => {});
    }
    await this.catchUp();
  }

  /** Polls now, and ships the lines held back. */
  async catchUp(): Promise<void> {
    await this.#inTurn(async () => (await this.#poll(false)) || this.#poll(true));
    this.#meta.flush();
  }

  #inTurn(work: () => Promise<unknown>): Promise<unknown> {
    this.#polling = this.#polling.then(work);
    return this.#polling;
  }

  /** False when it was put off, which a poll that `mustAnswer` never is. */
  async #poll(mustAnswer: boolean): Promise<boolean> {
    const start = now();
    const waited = (start.monotonic ?? 0) - (this.#lastRead.monotonic ?? 0);
    // A late poll makes up for those that it missed, or our delay would cut the log short.
    let owed = Math.min(Math.floor(waited / this.#collector.poll_s), MOST_POLLS_OWED);
    try {
      while (await this.#ship(--owed > 0));
      if (this.#isFailing) this.#meta.flush();
      this.#isFailing = false;
    } catch (error) {
      this.#errors += 1;
      if (error instanceof Postponed && !mustAnswer) return false;
      this.#note(start, { outcome: 'error', error: messageOf(error).slice(0, 300) });
      if (this.#isFailing) return true;
      this.#isFailing = true;
      this.#writer.gap(this.#stream, 'poll-failed', { start: this.#lastRead, end: now() });
      this.#meta.flush();
    }
    return true;
  }

  /** Reads once. True when more is waiting. */
  async #ship(keepsRest: boolean): Promise<boolean> {
    const start = now();
    this.#attempts += 1;
    const { bytes, gap, fields, hasMore = false } = await this.#read(keepsRest);
    const span = { start: this.#lastRead, end: now() };
    if (bytes.length > 0) this.#writer.append(this.#stream, bytes, span);
    if (gap) this.#writer.gap(this.#stream, gap, span);
    this.hasShipped ||= bytes.length > 0;
    this.#note(start, fields);
    if (gap) this.#meta.flush();
    this.#lastRead = start;
    return hasMore;
  }

  #note(start: Stamp, fields: TelemetryPoll): void {
    const { name, guest } = this.#collector;
    const counts = { poll: ++this.#polls, errors: this.#errors, attempts: this.#attempts };
    this.#meta.add({ kind: 'poll', collector: name, guest, ...start, ...counts, ...fields });
    this.#attempts = 0;
  }
}
