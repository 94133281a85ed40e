import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.ts';
import { positiveSetting } from '../../base/settings.ts';
import { sha256 } from '../../base/sha256.ts';
import { within } from '../../base/waiting.ts';
import { canonicalJson } from '../../format/record/canonical-json.ts';
import { Chains, headsOf, sealDigest } from '../../format/record/chain.ts';
import {
  type Entry,
  legalStreamName,
  partKey,
  type Seal,
  type Span,
  sealKey,
} from '../../format/record/format.ts';
import type { Sink } from '../../format/sink.ts';
import { now } from './clock.ts';
import { type Delivery, deliver } from './delivery.ts';
import { EntryQueue } from './entry-queue.ts';
import { salted } from './salt.ts';
import { Volume } from './volume.ts';

const MEBIBYTE = 2 ** 20;
const FLUSH_EVERY_MS = 250;
const PART_ENTRIES = 256;
const PART_AGE_MS = 15_000;
const FINALIZE_BUDGET_MS = 30_000;
/** The rest of the budget is kept for the last part and the seal, which admit what was lost. */
const CHUNK_SHARE_OF_BUDGET = 0.8;

export interface WriterOptions {
  writer: string;
  leaseId: string | null;
  sampleId: string | null;
  /** Told of each new failure, in a sentence. By default it goes to stderr. */
  onTrouble?(message: string): void;
  /** Told of each entry once it is final: a chunk that is stored, or a gap. */
  onEntry?(entry: Entry): void;
  /** Changes a stream's text before it is recorded. */
  redact?(stream: string, text: string): string;
  /** Salts each stream, so that a chunk can be withheld from it. Spans are otherwise kept exactly. */
  salts?: boolean;
  /** By default the settings `EVIDENCE_BUFFER_MB` and `EVIDENCE_MAX_MB`. */
  bufferBytes?: number;
  volumeBytes?: number;
  finalizeBudgetMs?: number;
}

export interface Sealed {
  digest: string;
  heads: Record<string, string>;
}

// An unpaired surrogate would make the manifest unparseable.
const wellFormed = (text: string): string => Buffer.from(text).toString();

// Copied, and trimmed to the format's keys: any other key would make the manifest unparseable.
function ownSpan({ start, end }: Span): Span {
  return {
    start: { wall: start.wall, monotonic: start.monotonic ?? null },
    end: { wall: end.wall, monotonic: end.monotonic ?? null },
  };
}

/** Writes one writer's share of a record. Nothing here throws: what is lost becomes a gap. */
export class RecordWriter {
  readonly #sink: Sink;
  readonly #options: WriterOptions;
  readonly #queue: EntryQueue;
  readonly #chains: Chains;
  readonly #bufferBytes: number;
  readonly #volume: Volume;
  readonly #budgetMs: number;
  readonly #timer: NodeJS.Timeout;
  readonly #saltedStreams = new Set<string>();
  #hitVolumeCap = false;
  #uncut: Entry[] = [];
  #uncutSince = 0;
  /** A part keeps its bytes once cut: a store reported as failed may still have landed. */
  #pendingPart: Delivery | undefined;
  #parts = 0;
  #superseded = false;
  #worstLagSeconds: number | null = null;
  #flushing: Promise<void> | undefined;
  #sealing: Promise<Sealed | undefined> | undefined;
  #closing = false;
  #gaveUp = false;
  #lastTrouble = '';

  constructor(sink: Sink, options: WriterOptions) {
    this.#sink = {
      location: sink.location,
      // A seal that landed after we had reported none would be in no binding.
      put: (key, bytes) =>
        this.#gaveUp ? Promise.reject(new Error(this.#lastTrouble)) : sink.put(key, bytes),
    };
    this.#options = options;
    this.#queue = new EntryQueue(options.writer);
    this.#chains = new Chains(options.writer, sha256);
    this.#bufferBytes = options.bufferBytes ?? this.#sizeSetting('EVIDENCE_BUFFER_MB', 64);
    this.#volume = new Volume(options.volumeBytes ?? this.#sizeSetting('EVIDENCE_MAX_MB', 4096));
    this.#budgetMs = options.finalizeBudgetMs ?? FINALIZE_BUDGET_MS;
    this.#timer = setInterval(() => this.#flushUnlessBusy(), FLUSH_EVERY_MS).unref();
  }

  /** `records` counts chunks and gaps alike; `bytes` leaves out what was lost. */
  get totals(): { bytes: number; records: number; gaps: number } {
    const { lostBytes, entries, gaps } = this.#queue;
    return { bytes: this.#volume.used - lostBytes, records: entries, gaps };
  }

  append(stream: string, given: Uint8Array | string, span: Span): void {
    if (this.#sealing) return;
    const content = (typeof given === 'string' && this.#options.redact?.(stream, given)) || given;
    const size = Buffer.byteLength(content);
    if (size > this.#bufferBytes) {
      this.gap(stream, 'buffer-cap', span, size);
    } else if (!this.#volume.take(stream, size)) {
      this.#hitVolumeCap = true;
      this.gap(stream, 'evidence-cap', span, size);
    } else {
      const name = legalStreamName(stream);
      // Copied, since the caller may reuse its buffer before the chunk is stored.
      this.#queue.pushChunk(name, Buffer.from(content), this.#chunkSpan(name, span));
      this.#queue.shedDownTo(this.#bufferBytes);
      if (this.#queue.buffered > this.#bufferBytes / 4) this.#flushUnlessBusy();
    }
  }

  gap(stream: string, cause: string, span: Span, dropped = 0): void {
    if (this.#sealing) return;
    const count = Number.isSafeInteger(dropped) && dropped > 0 ? dropped : 0;
    this.#queue.pushGap(legalStreamName(stream), wellFormed(cause), ownSpan(span), count);
  }

  /** Stores what was appended so far. False when the sink has not taken all of it. */
  async catchUp(): Promise<boolean> {
    const { entries } = this.#queue;
    await (this.#sealing ?? within(this.#budgetMs, this.#flush(false)));
    return this.#queue.entries - this.#queue.length >= entries;
  }

  /** Stops writing, and leaves the record unsealed. Nothing is stored once it has returned. */
  async discard(): Promise<void> {
    clearInterval(this.#timer);
    this.#sealing ??= Promise.resolve(undefined);
    this.#closing = true;
    await within(this.#budgetMs, this.#flushing ?? Promise.resolve());
  }

  /** Stores what was appended so far and names it in a part, if the sink allows. */
  async checkpoint(): Promise<void> {
    await (this.#sealing ?? within(this.#budgetMs, this.#flush(true)));
  }

  /** Undefined when the sink took no seal. Later appends are ignored; later calls get the same. */
  seal({ incomplete = false }: { incomplete?: boolean } = {}): Promise<Sealed | undefined> {
    clearInterval(this.#timer);
    this.#sealing ??= this.#finalize(incomplete);
    return this.#sealing;
  }

  #chunkSpan(stream: string, span: Span): Span {
    if (!this.#options.salts || this.#saltedStreams.has(stream)) return ownSpan(span);
    this.#saltedStreams.add(stream);
    return salted(ownSpan(span));
  }

  async #finalize(incomplete: boolean): Promise<Sealed | undefined> {
    const deadline = performance.now() + this.#budgetMs;
    await within(this.#budgetMs * CHUNK_SHARE_OF_BUDGET, this.#drain());
    this.#closing = true;
    const closing = this.#close(incomplete).catch((error: unknown) => this.#report(error));
    const sealed = await within(deadline - performance.now(), closing);
    this.#gaveUp = !sealed;
    if (!sealed) this.#report('no seal was stored, so the record is left unsealed');
    return sealed;
  }

  async #drain(): Promise<void> {
    await this.#flush(false);
    while (this.#queue.length > 0 && !this.#closing) {
      await sleep(FLUSH_EVERY_MS);
      await this.#flush(false);
    }
  }

  async #close(incomplete: boolean): Promise<Sealed | undefined> {
    const unflushed = this.#queue.abandon();
    this.#linkSettled();
    await this.#storeParts(true);
    const { writer, leaseId, sampleId } = this.#options;
    const seal: Seal = {
      kind: 'seal',
      writer,
      status: incomplete || unflushed.length > 0 || this.#hitVolumeCap ? 'incomplete' : 'complete',
      lease_id: leaseId && wellFormed(leaseId),
      sample_id: sampleId && wellFormed(sampleId),
      parts: this.#parts,
      streams: this.#chains.streams,
      unflushed: unflushed.reduce((sum, size) => sum + size, 0),
      worst_watermark_lag_s: this.#worstLagSeconds,
      sealed_at: now(),
    };
    await this.#storeManifest({ key: sealKey(writer), bytes: Buffer.from(canonicalJson(seal)) });
    return { digest: sealDigest(seal, sha256), heads: headsOf(seal) };
  }

  #flushUnlessBusy(): void {
    if (!this.#flushing) void this.#flush(false);
  }

  async #flush(cutRegardless: boolean): Promise<void> {
    while (this.#flushing) await this.#flushing;
    if (this.#closing) return;
    this.#flushing = this.#flushOnce(cutRegardless)
      .catch((error: unknown) => this.#report(error))
      .finally(() => {
        this.#flushing = undefined;
      });
    await this.#flushing;
  }

  async #flushOnce(cutRegardless: boolean): Promise<void> {
    await this.#queue.store(this.#sink).catch((error: unknown) => this.#report(error));
    if (this.#closing) return;
    this.#linkSettled();
    const isOld = performance.now() - this.#uncutSince >= PART_AGE_MS;
    await this.#storeParts(cutRegardless || isOld || this.#uncut.length >= PART_ENTRIES);
  }

  #linkSettled(): void {
    const { wall } = now();
    for (const body of this.#queue.takeSettled()) {
      const entry: Entry = { ...body, chain: this.#chains.linkFor(body) };
      this.#chains.add(entry);
      this.#options.onEntry?.(entry);
      if (this.#uncut.length === 0) this.#uncutSince = performance.now();
      this.#uncut.push(entry);
      if (entry.kind === 'chunk') {
        // Any finer, and the seal would give away part of a salt.
        const lag = Math.round((wall - entry.span.end.wall) * 1000) / 1000;
        this.#worstLagSeconds = Math.max(this.#worstLagSeconds ?? 0, lag);
      }
    }
  }

  async #storeParts(cut: boolean): Promise<void> {
    while (this.#pendingPart || (cut && this.#uncut.length > 0)) {
      this.#pendingPart ??= this.#cutPart();
      const part = this.#pendingPart;
      await this.#storeManifest(part);
      // A flush that outlived the budget may finish this same part while sealing does.
      if (this.#pendingPart === part) this.#pendingPart = undefined;
    }
  }

  #cutPart(): Delivery {
    const { writer } = this.#options;
    const part = this.#parts++;
    const text = canonicalJson({ writer, part, records: this.#uncut });
    this.#uncut = [];
    return { key: partKey(writer, part), bytes: Buffer.from(text) };
  }

  async #storeManifest(delivery: Delivery): Promise<void> {
    this.#superseded ||= (await deliver(this.#sink, delivery)) === 'conflict';
    if (this.#superseded) throw new Error(`another writer already stored ${delivery.key}`);
  }

  #sizeSetting(name: string, fallback: number): number {
    try {
      return positiveSetting(name, fallback) * MEBIBYTE;
    } catch (error) {
      this.#report(`${messageOf(error)} Using ${fallback}.`);
      return fallback * MEBIBYTE;
    }
  }

  #report(error: unknown): undefined {
    // Temporary names differ on every try, and would make one outage look like many.
    const trouble = messageOf(error).replace(/, \w+ '.*$/s, '');
    if (trouble === this.#lastTrouble) return;
    this.#lastTrouble = trouble;
    const tell = this.#options.onTrouble ?? console.error;
    tell(`Recording ${this.#options.writer} to ${this.#sink.location}: ${trouble}`);
  }
}
