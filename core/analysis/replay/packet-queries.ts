import { StudioError } from '../../base/errors.ts';
import { keep } from '../column.ts';
import { type Conversations, conversationsAmong } from '../packets/conversations.ts';
import { packetDetail, packetRow } from '../packets/describe.ts';
import { BIT } from '../packets/fields.ts';
import { TRANSPORT } from '../packets/internet-layers.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import type { PacketDetail, PacketNode, PacketRow } from '../packets/types.ts';
import type { Series } from '../series.ts';
import { conversationNames } from '../wireshark/conversation-names.ts';
import type { Summary } from '../wireshark/dissection.ts';
import { PacketFilter } from '../wireshark/packet-filter.ts';
import { Wireshark } from '../wireshark/wireshark.ts';
import type { Selection } from './queries.ts';

const FILTERS_KEPT = 4;
const INFO_CHARACTERS = 300;

/** Keeps the latest answers about an index, since a list asks for the same ones as it scrolls. */
export class PacketQueries {
  readonly wireshark: Wireshark;
  readonly #index: PacketIndex;
  readonly #filters = new Map<string, PacketFilter>();
  readonly #withoutCanaries = new WeakMap<Uint32Array, Uint32Array>();
  #conversations: { key: string; list: Conversations } | undefined;
  #names: { among: number; nameOf: ReturnType<typeof conversationNames> } | undefined;
  #segments = { among: 0, ids: new Map<string, Uint32Array>() };

  constructor(index: PacketIndex) {
    this.#index = index;
    this.wireshark = new Wireshark(index);
  }

  async #matching(filter: string): Promise<Uint32Array> {
    if (filter.trim() === '') return this.#index.order();
    const compiled =
      this.#filters.get(filter) ?? new PacketFilter(this.#index, this.wireshark, filter);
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

  /** With the segments and fragments without which no reader could decode them. */
  async selectWhole(selection: Selection): Promise<Uint32Array> {
    const index = this.#index;
    const ids = await this.select(selection);
    const flowOf = (id: number): number => index.sides.get(id) >>> 1;
    const isTouched = new Uint8Array(index.flows.length);
    for (const id of ids)
      isTouched[flowOf(id)] = Number(index.flows.transport(flowOf(id)) === TRANSPORT.tcp);
    const inTouched = (some: Uint32Array): number =>
      keep(some, (id) => isTouched[flowOf(id)] === 1).length;
    const cutsStreams =
      inTouched(ids) < inTouched(index.order()) ||
      (index.undecoded > 0 && ids.length < index.length);
    const hasParts = cutsStreams && this.wireshark.canReadAll;
    return index.withFragments(hasParts ? await this.wireshark.withTheirParts(ids) : ids);
  }

  #traffic(ids: Uint32Array): Uint32Array {
    const { canaries, protocols } = this.#index;
    if (canaries === 0) return ids;
    const traffic =
      this.#withoutCanaries.get(ids) ?? keep(ids, (id) => !(protocols.get(id) & BIT.canary));
    this.#withoutCanaries.set(ids, traffic);
    return traffic;
  }

  /** `isBare` leaves out what only Wireshark can say, and so never waits for it. */
  async rows(ids: Uint32Array, isBare = false): Promise<PacketRow[]> {
    const summaries =
      !isBare && this.wireshark.canReadAll ? await this.wireshark.summaries(ids) : undefined;
    const rows: PacketRow[] = [];
    for (const id of ids)
      rows.push(this.#named(await packetRow(this.#index, id), summaries?.get(id)));
    return rows;
  }

  /** A tunnel's packet goes by the addresses inside it, as in Wireshark. */
  #named(row: PacketRow, summary: Summary | undefined): PacketRow {
    if (!summary) return row;
    const { protocols, names } = this.#index;
    const { src, dst, protocol } = summary;
    const info = summary.info
      .trim()
      .slice(0, INFO_CHARACTERS)
      .replace(/\p{Cc}/gu, '·');
    const isInner = protocols.get(row.id) & BIT.undecoded && (src !== row.src || dst !== row.dst);
    const ends = {
      src,
      dst,
      srcName: names.get(src),
      dstName: names.get(dst),
      srcPort: undefined,
      dstPort: undefined,
    };
    return { ...row, protocol, info, ...(isInner ? ends : {}) };
  }

  async detail(id: number): Promise<PacketDetail> {
    const index = this.#index;
    const own = await packetDetail(index, id);
    if (!this.wireshark.program || index.protocols.get(id) & BIT.canary) return own;
    const { tree, sources } = await this.wireshark.tree(id);
    // A record's packet has its chunk as a comment, which is shown apart.
    const isItsOwn = ({ filter }: PacketNode): boolean =>
      filter !== 'frame' && (index.isLoose || filter !== 'pkt_comment');
    // Its frames and streams are numbered among the packets that it was given.
    const recounted = (nodes: typeof tree): typeof tree =>
      nodes.map((node) => {
        const filter = /^(tcp|udp)\.stream /.test(node.filter ?? '')
          ? `conversation == ${index.sides.get(id) >>> 1}`
          : node.filter;
        const bytes = node.bytes && {
          ...node.bytes,
          source: node.bytes.source + own.sources.length,
        };
        return { ...node, filter, bytes, children: recounted(node.children) };
      });
    const bytes = (await index.bytes(id)).toString('base64');
    const [row = own.row] = this.wireshark.isReady(id) ? await this.rows(Uint32Array.of(id)) : [];
    return {
      ...own,
      row,
      tree: [...own.tree.slice(0, 1), ...recounted(tree.filter(isItsOwn))],
      sources: [...own.sources, { name: 'Packet', bytes }, ...sources],
    };
  }

  async conversations(selection: Selection, largest?: 'packets' | 'bytes'): Promise<Conversations> {
    const index = this.#index;
    const key = JSON.stringify([selection.filter, selection.within, largest, index.length]);
    if (this.#conversations?.key === key) return this.#conversations.list;
    const among = index.length - index.canaries;
    if (this.#names?.among !== among && this.wireshark.program)
      this.#names = { among, nameOf: conversationNames(index, this.wireshark) };
    const [ids, nameOf] = await Promise.all([this.select(selection), this.#names?.nameOf]);
    this.#conversations = { key, list: conversationsAmong(index, ids, largest, nameOf) };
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
