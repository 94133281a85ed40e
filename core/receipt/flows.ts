/** Folds captured frames into flows: what was sent one way between two ends, and where it was seen. */
import type { FrameVisitor } from '../evidence/coverage/declared.ts';

export const MAX_FLOWS = 1_000_000;
const [ICMP, TCP, UDP] = [1, 6, 17];
const [IPV4, ARP] = [0x0800, 0x0806];
const VLAN_TAGS = new Set([0x8100, 0x88a8]);
const ICMP_ERRORS = new Set([3, 4, 5, 11, 12]);
/** Echo, timestamp, information and address mask. */
const ICMP_REQUESTS = new Set([8, 13, 15, 17]);
const [SYN, ACK] = [0x02, 0x10];

export interface Ends {
  protocol: number;
  source: number;
  destination: number;
  /** ICMP's identifier stands for both. */
  sourcePort: number;
  destinationPort: number;
}

/** A flow's first packet on one segment. */
export interface Sighting {
  stream: string;
  key: string;
  number: number;
  wall: number;
  /** The highest of any of its packets there. Each router takes one off. */
  ttl: number;
}

export interface Flow extends Ends {
  /** It holds a SYN or an ICMP request, so it is no reply. */
  opens: boolean;
  /** For an ICMP error, the flow that it is about. */
  about?: Ends;
  sightings: Sighting[];
}

const keyOf = (ends: Ends): string =>
  `${ends.protocol} ${ends.source} ${ends.sourcePort} ${ends.destination} ${ends.destinationPort}`;

function reversed({ protocol, source, destination, sourcePort, destinationPort }: Ends): Ends {
  return {
    protocol,
    ...{ source: destination, sourcePort: destinationPort },
    ...{ destination: source, destinationPort: sourcePort },
  };
}

function readIp(packet: Buffer): { ends: Ends; body: Buffer; ttl: number } | undefined {
  if (packet.length < 20 || packet.readUInt8(0) >> 4 !== 4) return undefined;
  const protocol = packet.readUInt8(9);
  const body = packet.subarray((packet.readUInt8(0) & 15) * 4);
  const word = (at: number): number => (body.length >= at + 2 ? body.readUInt16BE(at) : 0);
  const id = protocol === ICMP && !ICMP_ERRORS.has(body[0] ?? 0) ? word(4) : 0;
  const [sourcePort, destinationPort] =
    protocol === TCP || protocol === UDP ? [word(0), word(2)] : [id, id];
  const [source, destination] = [packet.readUInt32BE(12), packet.readUInt32BE(16)];
  const ends = { protocol, source, destination, sourcePort, destinationPort };
  return { ends, body, ttl: packet.readUInt8(8) };
}

export class FlowTable {
  frames = 0;
  /** Neither IPv4 nor ARP. */
  otherFrames = 0;
  overflowed = false;
  readonly #flows = new Map<string, Flow>();

  get flows(): Iterable<Flow> {
    return this.#flows.values();
  }

  /** The flow that this one would be a reply to, or that would be the reply to it. */
  opposite(flow: Flow): Flow | undefined {
    return this.#flows.get(keyOf(flow.about ?? reversed(flow)));
  }

  readonly add: FrameVisitor = (frame, place) => {
    this.frames += 1;
    let at = 12;
    while (at + 6 <= frame.length && VLAN_TAGS.has(frame.readUInt16BE(at))) at += 4;
    const type = at + 2 <= frame.length ? frame.readUInt16BE(at) : 0;
    const ip = type === IPV4 ? readIp(frame.subarray(at + 2)) : undefined;
    if (!ip && type !== ARP) this.otherFrames += 1;
    // A later fragment has no ports, and is of no use without the first.
    if (!ip || (frame.readUInt16BE(at + 8) & 0x1fff) !== 0) return;
    const { ends, body, ttl } = ip;
    const icmpType = ends.protocol === ICMP ? (body[0] ?? 0) : -1;
    const about = ICMP_ERRORS.has(icmpType) ? readIp(body.subarray(8))?.ends : undefined;
    const flow = this.#flowOf(ends, about);
    if (!flow) return;
    const isSyn = ends.protocol === TCP && ((body[13] ?? 0) & (SYN | ACK)) === SYN;
    flow.opens ||= isSyn || ICMP_REQUESTS.has(icmpType);
    const seen = flow.sightings.find(({ stream }) => stream === place.stream);
    if (seen) seen.ttl = Math.max(seen.ttl, ttl);
    else flow.sightings.push({ ...place, ttl });
  };

  #flowOf(ends: Ends, about: Ends | undefined): Flow | undefined {
    const key = about ? `${keyOf(ends)} ${keyOf(about)}` : keyOf(ends);
    const known = this.#flows.get(key);
    if (known) return known;
    this.overflowed = this.#flows.size >= MAX_FLOWS;
    if (this.overflowed) return undefined;
    const flow = { ...ends, about, opens: false, sightings: [] };
    this.#flows.set(key, flow);
    return flow;
  }
}
