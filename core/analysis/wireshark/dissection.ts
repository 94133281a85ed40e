/** Some of an index's packets, as one `sharkd` reads them. */
import { chmodSync, createWriteStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { makeScratch, removeScratch } from '../../base/scratch.ts';
import { type ByteFile, readBytes } from '../byte-file.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import { pcapngOf } from '../packets/pcapng-writer.ts';
import type { PacketNode } from '../packets/types.ts';
import { countBefore } from '../series.ts';
import { Sharkd } from './sharkd.ts';

export interface Summary {
  src: string;
  dst: string;
  protocol: string;
  info: string;
}

/** As `sharkd` gives them: label, filter, bytes, their source, and children. */
interface TheirNode {
  l?: string;
  f?: string;
  h?: [number, number];
  ds?: number;
  n?: TheirNode[];
}

type Frames = { num: number; c: string[] }[];

const FRAMES_AT_ONCE = 100_000;
const COPIED_BYTES = 2 ** 20;
const MOST_NODES = 5000;
const LONGEST_FILTER = 500;

async function* bytesOf(file: ByteFile): AsyncGenerator<Buffer> {
  for (let at = 0; at < file.size; at += COPIED_BYTES)
    yield await readBytes(file, at, COPIED_BYTES);
}

function nodesOf(theirs: TheirNode[], room = { left: MOST_NODES }): PacketNode[] {
  return theirs.flatMap(({ l: label = '', f: filter, h, ds: source = 0, n = [] }) => {
    if (--room.left < 0) return [];
    const bytes = h && { source, start: h[0], length: h[1] };
    const isUsable = filter !== undefined && filter.length <= LONGEST_FILTER;
    return { label, filter: isUsable ? filter : undefined, bytes, children: nodesOf(n, room) };
  });
}

export class Dissection {
  static #spare: Dissection | undefined;
  /** Ascending. The first is its frame 1. */
  ids: Uint32Array = new Uint32Array();
  readonly #folder = makeScratch();
  readonly #sharkd: Sharkd;
  readonly #path = join(this.#folder, 'capture');

  /** Starts one now, for a caller that will first spend longer on the index than `sharkd` takes to start. */
  static prepare(program: string | undefined): void {
    if (program) Dissection.#spare ??= new Dissection(program);
  }

  /** It reads nothing until `load`. */
  static start(program: string): Dissection {
    const spare = Dissection.#spare;
    Dissection.#spare = undefined;
    return spare ?? new Dissection(program);
  }

  private constructor(program: string) {
    writeFileSync(this.#path, '');
    // The folder keeps others out.
    chmodSync(this.#path, 0o644);
    this.#sharkd = new Sharkd(program, this.#folder, this.#path);
  }

  /** A whole file keeps its comments and keys. False if `sharkd` counts other frames in it than we do. */
  async load(ids: Uint32Array, from: PacketIndex | ByteFile): Promise<boolean> {
    this.ids = ids;
    await pipeline(
      'size' in from ? bytesOf(from) : pcapngOf(from, this.ids),
      createWriteStream(this.#path),
    );
    await this.#sharkd.load().catch(() => {});
    return (await this.#sharkd.call<{ frames: number }>('status')).frames === this.ids.length;
  }

  has(id: number): boolean {
    return this.ids[this.#placeOf(id)] === id;
  }

  /** Of each packet that matches, its id and the first value of each of these fields. */
  async *matching(
    filter: string,
    fields = ['frame.number'],
  ): AsyncGenerator<[id: number, values: string[]]> {
    const columns = Object.fromEntries(
      fields.map((field, place) => [`column${place}`, `${field}:1`]),
    );
    for (let skip = 0; ; skip += FRAMES_AT_ONCE) {
      const frames = await this.#frames({ filter, ...columns }, skip, FRAMES_AT_ONCE);
      for (const { num, c } of frames) yield [this.ids[num - 1] as number, c];
      if (frames.length < FRAMES_AT_ONCE) return;
    }
  }

  /** Adds the lines of Wireshark's list for these packets, which ascend. */
  async summarise(ids: ArrayLike<number>, into: Map<number, Summary>): Promise<void> {
    const places = Array.from(ids, (id) => this.#placeOf(id));
    for (let from = 0, to = 1; from < places.length; from = to++) {
      while (places[to] === (places[to - 1] as number) + 1) to += 1;
      for (const { num, c } of await this.#frames({}, places[from] as number, to - from)) {
        const [, , src = '', dst = '', protocol = '', , info = ''] = c;
        into.set(this.ids[num - 1] as number, { src, dst, protocol, info });
      }
    }
  }

  /** `sources` are the bytes that it put together for this packet, such as a message in several segments. */
  async tree(
    id: number,
  ): Promise<{ tree: PacketNode[]; sources: { name: string; bytes: string }[] }> {
    const asked = { frame: this.#placeOf(id) + 1, proto: true, bytes: true };
    const { tree = [], ds = [] } = await this.#sharkd.call<{
      tree?: TheirNode[];
      ds?: { name: string; bytes: string }[];
    }>('frame', asked);
    return { tree: nodesOf(tree), sources: ds };
  }

  async close(): Promise<void> {
    this.#sharkd.close();
    await removeScratch(this.#folder);
  }

  #placeOf(id: number): number {
    return countBefore({ length: this.ids.length, get: (place) => this.ids[place] as number }, id);
  }

  #frames(params: object, skip: number, limit: number): Promise<Frames> {
    // It refuses a zero.
    return this.#sharkd.call('frames', { ...params, skip: skip || undefined, limit });
  }
}
