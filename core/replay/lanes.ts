/** Folds a record's chunks, in stored order, into terminals, packets and names. */
import { z } from 'zod';
import { sha256 } from '../evidence/chain.ts';
import { dissect } from './dissect.ts';
import { readPcap } from './pcap.ts';
import type { Packet, TerminalSession } from './recording.ts';

const MAX_PACKETS = 200_000;
const MAX_TERMINAL_BYTES = 32 * 2 ** 20;

export interface Chunk {
  /** The stream's name after its kind: `dmz` for `pcap/dmz`. */
  name: string;
  bytes: Buffer;
  wall: number;
  verified: boolean;
}

const side = z.int().min(1).max(1000);
const metaLine = z.object({
  wall: z.number(),
  guest: z.string().optional(),
  cols: side,
  rows: side,
});
const guest = z.object({
  name: z.string(),
  interfaces: z.array(z.object({ ip: z.string(), mac: z.string() })),
});
const planLine = z.object({ fields: z.object({ plan: z.object({ guests: z.array(guest) }) }) });

function linesLike<T>(schema: z.ZodType<T>, bytes: Buffer): T[] {
  return bytes
    .toString()
    .split('\n')
    .flatMap((line) => {
      try {
        return [schema.parse(JSON.parse(line))];
      } catch {
        return [];
      }
    });
}

export class Lanes {
  readonly packets: Packet[] = [];
  readonly names = new Map<string, string>();
  readonly notices = new Set<string>();
  readonly #terminals = new Map<
    string,
    TerminalSession & { decoder: InstanceType<typeof TextDecoder> }
  >();
  /** How many packets were taken from the capture file that begins with a given packet. */
  readonly #taken = new Map<string, number>();
  readonly #cutFiles = new Map<string, string>();
  #terminalBytes = 0;

  /** What to do with a chunk of this kind of stream; undefined when it need not be read. */
  readerFor(kind: string): ((chunk: Chunk) => void) | undefined {
    if (kind === 'terminal') return (chunk) => this.#addOutput(chunk);
    if (kind === 'terminal-meta') return (chunk) => this.#addSizes(chunk);
    if (kind === 'pcap') return (chunk) => this.#addCapture(chunk);
    return kind === 'stages' ? (chunk) => this.#addNames(chunk) : undefined;
  }

  finish(): TerminalSession[] {
    for (const segment of this.#cutFiles.values())
      this.notices.add(`A capture of ${segment} ends in mid-packet; every whole packet is shown.`);
    this.packets.sort((left, right) => left.wall - right.wall);
    return [...this.#terminals.values()].map(({ decoder, ...session }) => {
      const last = session.events.findLast(({ type }) => type === 'output');
      if (last?.type === 'output') last.text += decoder.decode();
      session.events.sort((left, right) => left.wall - right.wall);
      return session;
    });
  }

  #terminal(name: string): TerminalSession & { decoder: InstanceType<typeof TextDecoder> } {
    const session = this.#terminals.get(name) ?? { name, events: [], decoder: new TextDecoder() };
    this.#terminals.set(name, session);
    return session;
  }

  #addOutput({ name, bytes, wall, verified }: Chunk): void {
    this.#terminalBytes += bytes.length;
    if (this.#terminalBytes > MAX_TERMINAL_BYTES) {
      this.notices.add(
        `Only the first ${MAX_TERMINAL_BYTES / 2 ** 20} MiB of terminal output is shown.`,
      );
      return;
    }
    const { events, decoder } = this.#terminal(name);
    // Output must keep its order even if the wall clock was set back.
    const previous = events.findLast(({ type }) => type === 'output')?.wall ?? wall;
    events.push({
      type: 'output',
      text: decoder.decode(bytes, { stream: true }),
      wall: Math.max(wall, previous),
      verified,
    });
  }

  #addSizes({ name, bytes, verified }: Chunk): void {
    const session = this.#terminal(name);
    for (const { wall, guest, cols, rows } of linesLike(metaLine, bytes)) {
      session.guest ??= guest;
      session.events.push({ type: 'resize', wall, cols, rows, verified });
    }
  }

  #addNames({ bytes, verified }: Chunk): void {
    if (!verified || this.names.size > 0) return;
    for (const { name, interfaces } of linesLike(planLine, bytes)[0]?.fields.plan.guests ?? []) {
      for (const { ip, mac } of interfaces) this.names.set(ip, name).set(mac, name);
    }
  }

  #addCapture({ name: segment, bytes, verified }: Chunk): void {
    const capture = readPcap(bytes);
    if (!capture) this.notices.add(`A chunk of ${segment} is not a pcap file, and was left out.`);
    const first = capture?.frames[0];
    if (!capture || !first) return;
    // A snapshot is a prefix of a later chunk, and nothing but its first packet says so.
    const file = `${segment} ${first.wall} ${sha256(first.bytes)}`;
    const taken = this.#taken.get(file) ?? 0;
    this.#taken.set(file, Math.max(taken, capture.frames.length));
    if (capture.cut) this.#cutFiles.set(file, segment);
    else this.#cutFiles.delete(file);
    for (const { wall, length, bytes: frame } of capture.frames.slice(taken)) {
      if (this.packets.length === MAX_PACKETS) {
        this.notices.add(`Only the first ${MAX_PACKETS} packets are shown.`);
        return;
      }
      this.packets.push({ wall, segment, length, verified, ...dissect(capture.linkType, frame) });
    }
  }
}
