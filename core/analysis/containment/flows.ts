/** Folds captured frames into flows: what was sent one way between two ends, and where it was seen. */
import { uint16At, uint32At } from '../../base/bytes.ts';
import { GATEWAY_MAC_PREFIX } from '../../format/receipt/policy.ts';
import { CANARY_ETHERTYPE } from '../../format/streams/coverage.ts';
import { ARP, type Exchange, readOtherFrame } from './other-frames.ts';
import { fingerprint, PrintLog, type Prints, type Sighting } from './prints.ts';

export const MAX_FLOWS = 1_000_000;
const [ICMP, TCP, UDP] = [1, 6, 17];
const GATEWAY = Number.parseInt(GATEWAY_MAC_PREFIX.replaceAll(':', ''), 16);
const IPV4 = 0x0800;
const VLAN_TAGS = new Set([0x8100, 0x88a8]);
const ICMP_ERRORS = new Set([3, 4, 5, 11, 12]);
/** Echo, timestamp, information and address mask. */
const ICMP_REQUESTS = new Set([8, 13, 15, 17]);
const [SYN, ACK] = [0x02, 0x10];
const [MORE_FRAGMENTS, FRAGMENT_OFFSET] = [0x2000, 0x1fff];
/** How long Linux waits for the rest of a datagram. */
const REASSEMBLY_SECONDS = 30;
/** A connection is translated from its start or not at all, so the rest of it needs no prints. */
const PRINTED_TCP_PACKETS = 8;

export interface Ends {
  protocol: number;
  source: number;
  destination: number;
  /** ICMP's identifier stands for both. */
  sourcePort: number;
  destinationPort: number;
  /** Later fragments whose first was not seen, so that they have no ports. */
  isHeadless?: boolean;
}

export interface Flow extends Ends {
  /** It holds a SYN or an ICMP request, so it is no reply. */
  opens: boolean;
  isFromGateway: boolean;
  /** Bytes of data: all of a TCP stream's, or its largest UDP datagram's, since short ones get repeated. */
  carried: number;
  /** For an ICMP error, the flow that it is about. */
  about?: Ends;
  /** Its first packet on each segment, with the highest TTL of any there. */
  sightings: (Sighting & { packets: number })[];
}

type Place = Omit<Sighting, 'ttl'>;

const keyOf = (ends: Ends): string =>
  `${ends.protocol} ${ends.source} ${ends.sourcePort} ${ends.destination} ${ends.destinationPort}`;

export function reversed(ends: Ends): Ends {
  return {
    protocol: ends.protocol,
    source: ends.destination,
    sourcePort: ends.destinationPort,
    destination: ends.source,
    destinationPort: ends.sourcePort,
  };
}

function readIp(packet: Uint8Array): { ends: Ends; body: Uint8Array; ttl: number } | undefined {
  if (packet.length < 20 || (packet[0] ?? 0) >> 4 !== 4) return undefined;
  const protocol = packet[9] ?? 0;
  const body = packet.subarray(((packet[0] ?? 0) & 15) * 4);
  const word = (at: number): number => (body.length >= at + 2 ? uint16At(body, at) : 0);
  const id = protocol === ICMP && !ICMP_ERRORS.has(body[0] ?? 0) ? word(4) : 0;
  const [sourcePort, destinationPort] =
    protocol === TCP || protocol === UDP ? [word(0), word(2)] : [id, id];
  const [source, destination] = [uint32At(packet, 12), uint32At(packet, 16)];
  const ends = { protocol, source, destination, sourcePort, destinationPort };
  return { ends, body, ttl: packet[8] ?? 0 };
}

function headerBytes(protocol: number, body: Uint8Array): number {
  if (protocol === TCP) return ((body[12] ?? 0) >> 4) * 4;
  return protocol === UDP || protocol === ICMP ? 8 : 0;
}

/** Address translation changes addresses, ports and checksums, and nothing that is hashed here. */
function printsOf(packet: Uint8Array, { protocol }: Ends, body: Uint8Array): Prints {
  const isLater = (uint16At(packet, 6) & FRAGMENT_OFFSET) !== 0;
  const carried = body.subarray(isLater ? 0 : headerBytes(protocol, body));
  const payload = carried.length > 0 ? fingerprint(carried, 0) : 0;
  const lengthAndId = fingerprint(packet.subarray(2, 6), payload + protocol);
  const sequence = body.subarray(4, protocol === TCP ? 8 : 4);
  return { packet: fingerprint(sequence, lengthAndId), payload };
}

export class FlowTable {
  frames = 0;
  /** Neither IPv4 nor ARP. */
  otherFrames = 0;
  overflowed = false;
  readonly packetPrints = new PrintLog<Flow>();
  readonly framePrints = new PrintLog<Exchange>();
  readonly #flows = new Map<string, Flow>();
  readonly #exchanges = new Map<string, Exchange>();
  /** By segment and datagram: when its first fragment was seen. */
  readonly #heads = new Map<string, number>();
  /** By segment and datagram: a later fragment whose first may still come. */
  readonly #headless = new Map<string, { ends: Ends; sighting: Sighting; prints: Prints }>();

  /** Call it after the last frame. */
  get flows(): Iterable<Flow> {
    for (const datagram of this.#headless.keys()) this.#giveUpOn(datagram);
    return this.#flows.values();
  }

  /** The flow that this one would be a reply to, or that would be the reply to it. */
  opposite(flow: Flow): Flow | undefined {
    return flow.isHeadless ? undefined : this.#flows.get(keyOf(flow.about ?? reversed(flow)));
  }

  readonly add = (frame: Uint8Array, place: Place): void => {
    let at = 12;
    while (at + 6 <= frame.length && VLAN_TAGS.has(uint16At(frame, at))) at += 4;
    const type = at + 2 <= frame.length ? uint16At(frame, at) : 0;
    const packet = frame.subarray(at + 2);
    const ip = type === IPV4 ? readIp(packet) : undefined;
    if (type !== CANARY_ETHERTYPE) {
      this.frames += 1;
      if (!ip && type !== ARP) this.otherFrames += 1;
    }
    if (!ip) {
      this.#addOther(frame, type, packet, place);
      return;
    }
    const { ends, body, ttl } = ip;
    const sighting = { ...place, ttl };
    const fragment = uint16At(packet, 6) & (MORE_FRAGMENTS | FRAGMENT_OFFSET);
    if (fragment !== 0) this.#addFragment(packet, ends, body, sighting);
    if (fragment & FRAGMENT_OFFSET) return;
    const icmpType = ends.protocol === ICMP ? (body[0] ?? 0) : -1;
    const about = ICMP_ERRORS.has(icmpType) ? readIp(body.subarray(8))?.ends : undefined;
    // Every DHCP client sends from 0.0.0.0, so on two segments those are two flows.
    const scope = about ? keyOf(about) : ends.source === 0 ? place.stream : undefined;
    const flow = this.#flowOf(ends, scope);
    if (!flow) return;
    flow.about = about;
    flow.isFromGateway ||= uint32At(frame, 6) === GATEWAY;
    const carried = Math.max(0, body.length - headerBytes(ends.protocol, body));
    if (ends.protocol === TCP) flow.carried += carried;
    if (ends.protocol === UDP) flow.carried = Math.max(flow.carried, carried);
    const isSyn = ends.protocol === TCP && ((body[13] ?? 0) & (SYN | ACK)) === SYN;
    flow.opens ||= isSyn || ICMP_REQUESTS.has(icmpType);
    const packets = see(flow, sighting);
    if (ends.protocol !== TCP || isSyn || packets <= PRINTED_TCP_PACKETS) {
      const prints = printsOf(packet, ends, body);
      // With no address, a sender is told from others only by its card's.
      if (ends.source === 0) prints.packet = fingerprint(frame.subarray(6, 12), prints.packet);
      this.packetPrints.add(flow, sighting, prints);
    }
  };

  #addOther(frame: Uint8Array, type: number, body: Uint8Array, place: Place): void {
    if (frame.length < 14) return;
    const { exchange, prints } = readOtherFrame(frame, type, body);
    const key = `${exchange.from} ${exchange.to} ${exchange.service}`;
    if (!this.#exchanges.has(key) && this.#hasRoom(this.#exchanges)) {
      this.#exchanges.set(key, exchange);
    }
    const known = this.#exchanges.get(key);
    if (known) this.framePrints.add(known, { ...place, ttl: 0 }, prints);
  }

  /** A later fragment is judged with its first, in whichever order they come. */
  #addFragment(packet: Uint8Array, ends: Ends, body: Uint8Array, sighting: Sighting): void {
    const { protocol, source, destination } = ends;
    const { stream, wall } = sighting;
    const datagram = `${stream} ${protocol} ${source} ${destination} ${uint16At(packet, 4)}`;
    const isRecent = (time = -Infinity): boolean => wall - time <= REASSEMBLY_SECONDS;
    if (!isRecent(this.#headless.get(datagram)?.sighting.wall)) this.#giveUpOn(datagram);
    if ((uint16At(packet, 6) & FRAGMENT_OFFSET) === 0) {
      this.#headless.delete(datagram);
      if (this.#hasRoom(this.#heads)) this.#heads.set(datagram, wall);
      return;
    }
    if (isRecent(this.#heads.get(datagram)) || this.#headless.has(datagram)) return;
    if (!this.#hasRoom(this.#headless)) return;
    this.#headless.set(datagram, {
      ends: { ...ends, sourcePort: 0, destinationPort: 0, isHeadless: true },
      sighting,
      prints: printsOf(packet, ends, body),
    });
  }

  #giveUpOn(datagram: string): void {
    const fragment = this.#headless.get(datagram);
    this.#headless.delete(datagram);
    const flow = fragment && this.#flowOf(fragment.ends, 'fragments');
    if (!flow) return;
    see(flow, fragment.sighting);
    this.packetPrints.add(flow, fragment.sighting, fragment.prints);
  }

  #flowOf(ends: Ends, scope: string | undefined): Flow | undefined {
    const key = scope ? `${keyOf(ends)} ${scope}` : keyOf(ends);
    const known = this.#flows.get(key);
    if (known || !this.#hasRoom(this.#flows)) return known;
    const flow = {
      ...ends,
      about: undefined,
      opens: false,
      isFromGateway: false,
      carried: 0,
      sightings: [],
    };
    this.#flows.set(key, flow);
    return flow;
  }

  #hasRoom({ size }: Map<string, unknown>): boolean {
    this.overflowed ||= size >= MAX_FLOWS;
    return size < MAX_FLOWS;
  }
}

/** Returns how many of the flow's packets that segment has now seen. */
function see({ sightings }: Flow, sighting: Sighting): number {
  const seen = sightings.find(({ stream }) => stream === sighting.stream);
  if (!seen) sightings.push({ ...sighting, packets: 1 });
  else {
    seen.ttl = Math.max(seen.ttl, sighting.ttl);
    seen.packets += 1;
  }
  return seen?.packets ?? 1;
}
