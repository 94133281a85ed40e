/**
 * An index of captured packets, in columns. `capture-reader` finds packets in a file, the `*-layers`
 * files decode a `Frame` as far as TCP and UDP, and `flows` groups them. `index-tests`,
 * `conversations`, `follow-stream` and `describe` answer from it. The rest is for `../wireshark`.
 */

import { type ByteFile, readBytes } from '../byte-file.ts';
import type { Citation } from '../citation.ts';
import { Column, FloatColumn, keep } from '../column.ts';
import { LIMITS } from '../limits.ts';
import type { Series } from '../series.ts';
import { countBefore, countUntil } from '../series.ts';
import { type CaptureInterface, CaptureReader, type RawPacket } from './capture-reader.ts';
import { BIT } from './fields.ts';
import { Flows } from './flows.ts';
import { Fragments } from './fragments.ts';
import { Frame } from './frame.ts';
import { decodeJoined } from './internet-layers.ts';
import { decodeLayers } from './link-layers.ts';

export interface CaptureFile {
  file: ByteFile;
  /** A record's segment. A loose capture's packets go by the names of its interfaces. */
  segment?: string;
  citation?: Citation;
  /** Packets that start before this offset are in the index already. */
  skipUntil?: number;
}

interface Origin extends CaptureFile {
  linkType: number;
  segmentId: number;
}

const NO_TIME = 0xffffffff;
// The last second that a date can show.
const LATEST_SECONDS = 253_402_300_799;
const WINDOW_BYTES = 128 * 1024;
const MOST_WINDOWS = 32;

/** About 40 bytes a packet. Its bytes stay in their file. A packet's id is its place as read. */
export class PacketIndex {
  readonly flows = new Flows();
  readonly fragments = new Fragments();
  readonly protocols = new Column();
  /** See `Flows.sideOf`. */
  readonly sides = new Column();
  readonly lengths = new Column();
  readonly captured = new Column();
  readonly segments: string[] = [];
  /** Guest names by IP and MAC address. */
  readonly names = new Map<string, string>();
  canaries = 0;
  /** How many have `BIT.undecoded`. */
  undecoded = 0;
  /** Whether an ICMP error quotes a packet, which Wireshark counts into that packet's stream. */
  hasQuotes = false;
  isFull = false;
  readonly #seconds = new FloatColumn();
  readonly #nanoseconds = new Column();
  readonly #offsets = new FloatColumn();
  readonly #originIds = new Column();
  readonly #origins: Origin[] = [];
  readonly #segmentIds = new Map<string, number>();
  readonly #frame = new Frame();
  readonly #windows = new Map<ByteFile, { offset: number; bytes: Buffer }>();
  #lastWall = 0;
  #isSorted = true;
  #order = new Uint32Array(0);
  #ranks: Uint32Array | undefined;

  get length(): number {
    return this.sides.length;
  }

  /** One file, and no record. */
  get isLoose(): boolean {
    return this.#origins[0]?.segment === undefined;
  }

  /** Whether `tcp.stream` and `udp.stream` are ours to answer. */
  get numbersStreams(): boolean {
    return !this.isLoose || (this.undecoded === 0 && !this.hasQuotes);
  }

  /** Reading the result adds the file's packets. */
  readerOf(capture: CaptureFile): CaptureReader {
    // Not by interface, since a file may describe a new one for every packet.
    const origins = new Map<number, number>();
    const { skipUntil = 0 } = capture;
    let last: { link: CaptureInterface; origin: number } | undefined;
    return new CaptureReader(capture.file, (packet) => {
      this.isFull ||=
        this.length >= LIMITS.packets ||
        origins.size >= LIMITS.interfaces ||
        this.flows.addresses.length >= LIMITS.addresses;
      if (packet.offset < skipUntil || this.isFull) return;
      if (packet.link !== last?.link) {
        const { linkType, name = '' } = packet.link;
        const segmentId = this.segmentId(capture.segment ?? name);
        const key = segmentId * 0x10000 + linkType;
        const origin =
          origins.get(key) ?? this.#origins.push({ ...capture, linkType, segmentId }) - 1;
        origins.set(key, origin);
        last = { link: packet.link, origin };
      }
      this.#add(packet, last.origin);
    });
  }

  segmentId(name: string): number {
    if (!this.#segmentIds.has(name) && this.segments.length < LIMITS.lanes)
      this.#segmentIds.set(name, this.segments.push(name) - 1);
    return this.#segmentIds.get(name) ?? LIMITS.lanes - 1;
  }

  #add(packet: RawPacket, originId: number): void {
    const id = this.length;
    const frame = this.#frame;
    const origin = this.#origins[originId] as Origin;
    frame.reset(packet.bytes, packet.start + packet.captured);
    decodeLayers(frame, origin.linkType, packet.start);
    // A loose capture's interfaces share their conversations, as they do in Wireshark.
    const segment = origin.segment === undefined ? 0 : origin.segmentId;
    const datagram = frame.fragment && this.fragments.add(frame, id, segment, packet.seconds);
    if (datagram) decodeJoined(frame, packet.start, datagram);
    const side = this.flows.sideOf(frame, segment);
    this.protocols.push(frame.protocols);
    if (frame.protocols & BIT.undecoded) this.undecoded += 1;
    this.hasQuotes ||= frame.quoted;
    if (frame.protocols & BIT.canary) this.canaries += 1;
    this.sides.push(side);
    this.lengths.push(packet.length);
    this.captured.push(packet.captured);
    this.#offsets.push(packet.offset);
    this.#originIds.push(originId);
    this.#addTime(id, packet);
  }

  /** A packet with no time is placed with the one before it, or else with the first that has one. */
  #addTime(id: number, { seconds, nanoseconds }: RawPacket): void {
    const isTimed = seconds >= 0 && seconds <= LATEST_SECONDS;
    const previous = this.#lastWall;
    this.#seconds.push(isTimed ? seconds : previous);
    this.#nanoseconds.push(isTimed ? nanoseconds : NO_TIME);
    const wall = isTimed ? seconds + nanoseconds / 1e9 : previous;
    this.#lastWall = wall;
    if (wall < previous) this.#isSorted = false;
    if (previous !== 0 || wall === 0) return;
    for (let early = id - 1; early >= 0 && this.time(early) === null; early -= 1)
      this.#seconds.set(early, wall);
  }

  wall(id: number): number {
    const nanoseconds = this.#nanoseconds.get(id);
    return this.#seconds.get(id) + (nanoseconds === NO_TIME ? 0 : nanoseconds / 1e9);
  }

  /** Exact decimal Unix seconds. */
  time(id: number): string | null {
    const nanoseconds = this.#nanoseconds.get(id);
    if (nanoseconds === NO_TIME) return null;
    return `${this.#seconds.get(id)}.${String(nanoseconds).padStart(9, '0')}`;
  }

  origin(id: number): Origin {
    return this.#origins[this.#originIds.get(id)] as Origin;
  }

  segment(id: number): string {
    return this.segments[this.origin(id).segmentId] ?? '';
  }

  /** Every id, in time order. */
  order(): Uint32Array {
    if (this.#order.length === this.length) return this.#order;
    const order = new Uint32Array(this.length);
    order.set(this.#order);
    for (let id = this.#order.length; id < order.length; id += 1) order[id] = id;
    // With a comparator this is a merge sort, which is quick on runs that are in order already.
    if (!this.#isSorted)
      order.sort((left, right) => this.wall(left) - this.wall(right) || left - right);
    this.#order = order;
    this.#ranks = undefined;
    return order;
  }

  /** From 1: its place in a loose capture's file, or in time among a record's segments. */
  number(id: number): number {
    if (this.#isSorted || this.origin(id).segment === undefined) return id + 1;
    const order = this.order();
    if (!this.#ranks) {
      this.#ranks = new Uint32Array(order.length);
      for (let rank = 0; rank < order.length; rank += 1) this.#ranks[order[rank] as number] = rank;
    }
    return (this.#ranks[id] as number) + 1;
  }

  /** With the other fragments of their datagrams, without which no reader could decode them. */
  withFragments(ids: Uint32Array): Uint32Array {
    if (!this.fragments.hasJoined) return ids;
    const wanted = new Uint8Array(this.length);
    for (const id of ids) for (const part of [id, ...this.fragments.partsOf(id)]) wanted[part] = 1;
    return keep(this.order(), (id) => wanted[id] === 1);
  }

  timesOf(ids: Uint32Array): Series {
    return { length: ids.length, get: (place) => this.wall(ids[place] as number) };
  }

  /** Of ids in time order, those from one time to another, both included. */
  between(from: number, to: number, ids = this.order()): Uint32Array {
    const times = this.timesOf(ids);
    return ids.subarray(countBefore(times, from), countUntil(times, to));
  }

  /** Reads ahead a little, since the next packet is usually wanted next. */
  async bytes(id: number): Promise<Buffer> {
    const { file } = this.origin(id);
    const offset = this.#offsets.get(id);
    const size = this.captured.get(id);
    let window = this.#windows.get(file);
    if (!window || offset < window.offset || offset + size > window.offset + window.bytes.length) {
      window = { offset, bytes: await readBytes(file, offset, Math.max(size, WINDOW_BYTES)) };
      if (this.#windows.size >= MOST_WINDOWS) this.#windows.clear();
      this.#windows.set(file, window);
    }
    return window.bytes.subarray(offset - window.offset, offset - window.offset + size);
  }
}
