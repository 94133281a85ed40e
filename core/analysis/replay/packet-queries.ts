import { StudioError } from '../../base/errors.ts';
import { keep } from '../column.ts';
import { type Conversations, conversationsAmong } from '../packets/conversations.ts';
import { BIT } from '../packets/fields.ts';
import type { PacketFilter } from '../packets/filter.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import type { Series } from '../series.ts';
import type { Selection } from './queries.ts';

const FILTERS_KEPT = 4;

/** Keeps the latest answers about an index, since a list asks for the same ones as it scrolls. */
export class PacketQueries {
  readonly #index: PacketIndex;
  readonly #filters = new Map<string, PacketFilter>();
  readonly #withoutCanaries = new WeakMap<Uint32Array, Uint32Array>();
  #conversations: { key: string; list: Conversations } | undefined;
  #segments = { among: 0, ids: new Map<string, Uint32Array>() };

  constructor(index: PacketIndex) {
    this.#index = index;
  }

  async #matching(filter: string): Promise<Uint32Array> {
    if (filter.trim() === '') return this.#index.order();
    // Its engine of regular expressions is slow to load.
    const { PacketFilter } = await import('../packets/filter.ts');
    const compiled = this.#filters.get(filter) ?? new PacketFilter(this.#index, filter);
    this.#filters.delete(filter);
    this.#filters.set(filter, compiled);
    for (const old of [...this.#filters.keys()].slice(0, -FILTERS_KEPT)) this.#filters.delete(old);
    return compiled.select();
  }

  /** Ids in time order. */
  async select({ filter, canaries, within }: Selection): Promise<Uint32Array> {
    const matching = await this.#matching(filter);
    const ids = canaries ? matching : this.#traffic(matching);
    return within ? this.#index.between(within.from, within.to, ids) : ids;
  }

  #traffic(ids: Uint32Array): Uint32Array {
    const { canaries, protocols } = this.#index;
    if (canaries === 0) return ids;
    const traffic =
      this.#withoutCanaries.get(ids) ?? keep(ids, (id) => !(protocols.get(id) & BIT.canary));
    this.#withoutCanaries.set(ids, traffic);
    return traffic;
  }

  async conversations(selection: Selection, largest?: 'packets' | 'bytes'): Promise<Conversations> {
    const key = JSON.stringify([selection.filter, selection.within, largest, this.#index.length]);
    if (this.#conversations?.key !== key) {
      const list = conversationsAmong(this.#index, await this.select(selection), largest);
      this.#conversations = { key, list };
    }
    return this.#conversations.list;
  }

  /** The times of a segment's packets, without canaries. */
  timesOn(segment: string): Series {
    const index = this.#index;
    if (this.#segments.among !== index.length)
      this.#segments = { among: index.length, ids: new Map() };
    let ids = this.#segments.ids.get(segment);
    if (!ids) {
      const traffic = this.#traffic(index.order());
      const wanted = index.segments.indexOf(segment);
      const isOnlyOne = wanted === 0 && index.segments.length === 1;
      ids = isOnlyOne ? traffic : keep(traffic, (id) => index.origin(id).segmentId === wanted);
      this.#segments.ids.set(segment, ids);
    }
    return index.timesOf(ids);
  }
}

export function notInRecording(what: string): StudioError {
  return new StudioError(
    'not-in-recording',
    `This recording has no ${what}.`,
    'Open it again, and choose from what it shows.',
  );
}
