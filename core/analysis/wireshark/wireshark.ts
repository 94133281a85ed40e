/**
 * All that the index cannot say of its packets, asked of Wireshark's engine. A routed packet is on each
 * segment that it crossed, and would be taken for a repeat of itself, so each segment is a `Dissection`.
 */
import pLimit from 'p-limit';
import { StudioError } from '../../base/errors.ts';
import { formatCount } from '../../base/quantities.ts';
import { makeScratch } from '../../base/scratch.ts';
import { keep } from '../column.ts';
import { LIMITS } from '../limits.ts';
import { BIT } from '../packets/fields.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import { Dissection, type Summary } from './dissection.ts';
import { findSharkd, Refusal, Sharkd } from './sharkd.ts';

/** Each is a process of 100 MB and more. */
const MOST_OPEN = 6;
const MOST_FIELD_NAMES = 30;
/** One packet of a segment that is not read yet, and is larger than this, is read with its conversation alone. */
const QUICKLY_READ = 100_000;
/** Each names the frame that completes a message. */
const JOINED_IN = ['tcp.reassembled_in', 'tls.reassembled_in'];

export class Wireshark {
  /** Undefined where it is not installed. */
  readonly program = findSharkd();
  readonly #index: PacketIndex;
  /** By segment, with the one that was used last at the end. */
  readonly #open = new Map<number, Dissection>();
  /** So that none is closed while it is being asked. */
  readonly #inTurn = pLimit(1);
  #parts = { among: 0, ids: new Map<number, Uint32Array>() };
  #bare: Sharkd | undefined;

  constructor(index: PacketIndex) {
    this.#index = index;
  }

  get canReadAll(): boolean {
    return (
      this.program !== undefined &&
      this.#index.length - this.#index.canaries <= LIMITS.dissectedPackets
    );
  }

  /** Why it refuses this filter, if it does. */
  async check(filter: string): Promise<string | undefined> {
    try {
      await this.#withoutPackets().call('check', { filter });
      return undefined;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return error.message.replace(/^Filter invalid - |\.$/g, '');
    }
  }

  async fieldNames(start: string): Promise<string[]> {
    if (!this.program) return [];
    const { field } = await this.#withoutPackets().call<{ field: { f: string }[] }>('complete', {
      field: start,
    });
    return field
      .map(({ f }) => f)
      .sort()
      .slice(0, MOST_FIELD_NAMES);
  }

  /** By id, 1 for a packet that matches. */
  async matching(filter: string): Promise<Uint8Array> {
    const matches = new Uint8Array(this.#index.length);
    await this.#eachPart(async (part) => {
      for await (const [id] of part.matching(filter)) matches[id] = 1;
    });
    return matches;
  }

  /** With the earlier segments of each message that one of them completes. */
  async withTheirParts(ids: Uint32Array): Promise<Uint32Array> {
    const wanted = new Uint8Array(this.#index.length);
    for (const id of ids) wanted[id] = 1;
    await this.#eachPart(async (part) => {
      const parts: [number, string[]][] = [];
      for await (const one of part.matching(JOINED_IN.join(' || '), JOINED_IN)) parts.push(one);
      // Backwards, since a segment can end one message and be a part of the next.
      for (const [id, frames] of parts.reverse())
        if (frames.some((frame) => frame && wanted[part.ids[Number(frame) - 1] as number]))
          wanted[id] = 1;
    });
    return keep(this.#index.order(), (id) => wanted[id] === 1);
  }

  async summaries(ids: Uint32Array): Promise<Map<number, Summary>> {
    const found = new Map<number, Summary>();
    const traffic = keep(ids, (id) => !(this.#index.protocols.get(id) & BIT.canary))
      .slice()
      .sort();
    for (const key of new Set(Array.from(traffic, (id) => this.#keyOf(id)))) {
      const own = keep(traffic, (id) => this.#keyOf(id) === key);
      await this.#withPart(key, own.at(-1), (part) => part.summarise(own, found));
    }
    return found;
  }

  /** Whether this packet can be asked about with nothing more read. */
  isReady(id: number): boolean {
    return this.#open.get(this.#keyOf(id))?.has(id) === true;
  }

  async tree(id: number): ReturnType<Dissection['tree']> {
    const { sides } = this.#index;
    const key = this.#keyOf(id);
    const all = this.#idsByPart().get(key) ?? new Uint32Array();
    if (all.length <= QUICKLY_READ || this.isReady(id))
      return this.#withPart(key, id, (part) => part.tree(id));
    const own = keep(all, (other) => other <= id && sides.get(other) >>> 1 === sides.get(id) >>> 1);
    return this.withSome(own.slice(-QUICKLY_READ), (part) => part.tree(id));
  }

  /** Reads these packets alone, for one question. */
  async withSome<Result>(
    ids: Uint32Array,
    ask: (part: Dissection) => Promise<Result>,
  ): Promise<Result> {
    const part = Dissection.start(String(this.program));
    try {
      await part.load(ids, this.#index);
      return await ask(part);
    } finally {
      await part.close();
    }
  }

  /** Ends its processes. They start again if they are needed, and end with this one in any case. */
  close(): Promise<void> {
    return this.#inTurn(async () => {
      this.#bare?.close();
      this.#bare = undefined;
      for (const part of this.#open.values()) await part.close();
      this.#open.clear();
    });
  }

  #withoutPackets(): Sharkd {
    this.#bare ??= new Sharkd(String(this.program), makeScratch());
    return this.#bare;
  }

  #keyOf(id: number): number {
    const { segment, segmentId } = this.#index.origin(id);
    return segment === undefined ? -1 : segmentId;
  }

  /** A record's canaries are left out, or an idle run would have every segment read again and again. */
  #idsByPart(): Map<number, Uint32Array> {
    const index = this.#index;
    if (this.#parts.among === index.length) return this.#parts.ids;
    const all = Uint32Array.from({ length: index.length }, (_, id) => id);
    const traffic = index.isLoose
      ? all
      : keep(all, (id) => !(index.protocols.get(id) & BIT.canary));
    const keys = index.isLoose ? [-1] : index.segments.keys();
    const ids = new Map(
      [...keys].map((key) => [key, keep(traffic, (id) => this.#keyOf(id) === key)]),
    );
    this.#parts = { among: index.length, ids };
    return ids;
  }

  async #eachPart(ask: (part: Dissection) => Promise<void>): Promise<void> {
    for (const [key, ids] of this.#idsByPart())
      if (ids.length > 0) await this.#withPart(key, ids.at(-1), ask);
  }

  /** `last` is the latest packet that it must hold. */
  #withPart<Result>(
    key: number,
    last: number | undefined,
    ask: (part: Dissection) => Promise<Result>,
  ): Promise<Result> {
    return this.#inTurn(async () => {
      let part = this.#open.get(key);
      this.#open.delete(key);
      if (!part?.has(last ?? 0)) {
        await part?.close();
        part = await this.#read(this.#idsByPart().get(key) ?? new Uint32Array());
      }
      for (const [old, unused] of [...this.#open].slice(0, -(MOST_OPEN - 1))) {
        this.#open.delete(old);
        await unused.close();
      }
      try {
        const result = await ask(part);
        this.#open.set(key, part);
        return result;
      } catch (error) {
        await part.close();
        throw error;
      }
    });
  }

  async #read(ids: Uint32Array): Promise<Dissection> {
    const index = this.#index;
    const sources = index.isLoose ? [index.origin(0).file, index] : [index];
    for (const source of sources) {
      const part = Dissection.start(String(this.program));
      if (await part.load(ids, source)) return part;
      await part.close();
    }
    throw new StudioError(
      'dissector-failed',
      `Wireshark's engine, sharkd, could not read all ${formatCount(ids.length, 'packet')}.`,
      'Update Wireshark, or export fewer packets by address or port and open those.',
    );
  }
}
