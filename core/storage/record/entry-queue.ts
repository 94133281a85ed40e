import { sha256 } from '../../base/sha256.ts';
import { chunkKey, type EntryBody, type Span } from '../../format/record/format.ts';
import type { Sink } from '../../format/sink.ts';
import { type Delivery, deliver } from './delivery.ts';

/** Each store waits for the disk, and a terminal sends hundreds of chunks a second. */
const PARALLEL_STORES = 32;

interface Queued {
  body: EntryBody;
  /** Present until the chunk is stored or given up. */
  delivery?: Delivery;
  storing?: boolean;
}

interface Backlog {
  chunks: Set<Queued>;
  bytes: number;
}

function firstIdle(chunks: Iterable<Queued>): Queued | undefined {
  for (const queued of chunks) if (!queued.storing) return queued;
  return undefined;
}

/**
 * The entries of one writer that have no link yet, first in, first out. A chunk that is lost keeps
 * its place as a gap, so every `seq` is known on arrival and chunks can be stored side by side.
 */
export class EntryQueue {
  /** Bytes held in memory. */
  buffered = 0;
  /** Bytes that arrived as chunks and left as gaps. */
  lostBytes = 0;
  gaps = 0;
  entries = 0;
  readonly #writer: string;
  readonly #nextSeq = new Map<string, number>();
  #queue: Queued[] = [];
  /** By stream: the chunks that are not stored yet, oldest first. */
  readonly #backlogs = new Map<string, Backlog>();

  constructor(writer: string) {
    this.#writer = writer;
  }

  get length(): number {
    return this.#queue.length;
  }

  pushChunk(stream: string, bytes: Uint8Array, span: Span): void {
    const seq = this.#takeSeq(stream);
    const queued: Queued = {
      body: { kind: 'chunk', stream, seq, span, sha256: sha256(bytes), size: bytes.length },
      delivery: { key: chunkKey(this.#writer, stream, seq), bytes },
    };
    this.#queue.push(queued);
    const backlog = this.#backlogs.get(stream) ?? { chunks: new Set(), bytes: 0 };
    this.#backlogs.set(stream, backlog);
    backlog.chunks.add(queued);
    backlog.bytes += bytes.length;
    this.buffered += bytes.length;
  }

  pushGap(stream: string, cause: string, span: Span, dropped: number): void {
    const seq = this.#takeSeq(stream);
    this.#queue.push({ body: { kind: 'gap', stream, seq, span, cause, dropped } });
    this.gaps += 1;
  }

  /** Turns chunks into gaps until the rest fit: the oldest of whichever stream has most waiting. */
  shedDownTo(bytes: number): void {
    while (this.buffered > bytes) {
      const oldest = firstIdle(this.#smallestFirst().at(-1)?.chunks ?? []);
      // What is being stored cannot be taken back, and the other streams are not to pay for it.
      if (!oldest) return;
      this.#giveUp(oldest, 'buffer-cap');
    }
  }

  /** Turns every chunk not yet stored into a gap. Returns their sizes. */
  abandon(): number[] {
    return this.#queue
      .filter(({ delivery }) => delivery)
      .map((queued) => this.#giveUp(queued, 'unflushed'));
  }

  /** Stores the chunks now waiting, a flood's last. Stops at the first failure, and throws it. */
  async store(sink: Sink): Promise<void> {
    const waiting = this.#smallestFirst().flatMap(({ chunks }) => [...chunks]);
    const failures: unknown[] = [];
    let next = 0;
    const storeInTurn = async (): Promise<void> => {
      while (failures.length === 0 && next < waiting.length) {
        const queued = waiting[next++];
        if (queued) await this.#storeOne(sink, queued).catch((error) => failures.push(error));
      }
    };
    await Promise.all(Array.from({ length: PARALLEL_STORES }, storeInTurn));
    if (failures.length > 0) throw failures[0];
  }

  /** Removes the entries that stand before the first chunk not yet stored. */
  takeSettled(): EntryBody[] {
    const firstWaiting = this.#queue.findIndex(({ delivery }) => delivery);
    const settled = this.#queue.splice(0, firstWaiting < 0 ? this.length : firstWaiting);
    return settled.map(({ body }) => body);
  }

  #smallestFirst(): Backlog[] {
    return [...this.#backlogs.values()].sort((one, other) => one.bytes - other.bytes);
  }

  async #storeOne(sink: Sink, queued: Queued): Promise<void> {
    if (!queued.delivery) return;
    queued.storing = true;
    try {
      const outcome = await deliver(sink, queued.delivery);
      if (outcome === 'conflict') this.#giveUp(queued, 'write-once-conflict');
      else this.#release(queued);
    } finally {
      queued.storing = false;
    }
  }

  #release(queued: Queued): number {
    const size = queued.delivery?.bytes.length ?? 0;
    this.buffered -= size;
    const backlog = this.#backlogs.get(queued.body.stream);
    if (backlog?.chunks.delete(queued)) backlog.bytes -= size;
    if (backlog?.chunks.size === 0) this.#backlogs.delete(queued.body.stream);
    queued.delivery = undefined;
    return size;
  }

  #giveUp(queued: Queued, cause: string): number {
    if (!queued.delivery) return 0;
    const dropped = this.#release(queued);
    const { stream, seq, span } = queued.body;
    queued.body = { kind: 'gap', stream, seq, span, cause, dropped };
    this.gaps += 1;
    this.lostBytes += dropped;
    return dropped;
  }

  #takeSeq(stream: string): number {
    const seq = this.#nextSeq.get(stream) ?? 0;
    this.#nextSeq.set(stream, seq + 1);
    this.entries += 1;
    return seq;
  }
}
