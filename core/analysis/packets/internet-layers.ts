import { BIT } from './fields.ts';
import type { Datagram } from './fragments.ts';
import { ADDRESS, type Fragment, type Frame, type Tree } from './frame.ts';

export const TRANSPORT = { icmp: 1, tcp: 6, udp: 17, icmpv6: 58 } as const;
export const TCP_FLAG = { fin: 1, syn: 2, reset: 4, push: 8, ack: 16, urg: 32 } as const;

const FLAG_NAMES = Object.keys(TCP_FLAG) as (keyof typeof TCP_FLAG)[];
const FLAG_WORDS = ['FIN', 'SYN', 'RST', 'PSH', 'ACK', 'URG'];
export const TRANSPORT_WORDS: Record<number, string> = {
  1: 'ICMP',
  6: 'TCP',
  17: 'UDP',
  58: 'ICMPv6',
};
const ICMP_TYPES: Record<number, string> = {
  0: 'Echo reply',
  3: 'Destination unreachable',
  5: 'Redirect',
  8: 'Echo request',
  11: 'Time exceeded',
  12: 'Parameter problem',
};
const ICMP_ERRORS = [3, 4, 5, 11, 12];
const ICMP6_TYPES: Record<number, string> = {
  1: 'Destination unreachable',
  2: 'Packet too big',
  3: 'Time exceeded',
  128: 'Echo request',
  129: 'Echo reply',
  130: 'Multicast listener query',
  131: 'Multicast listener report',
  133: 'Router solicitation',
  134: 'Router advertisement',
  135: 'Neighbour solicitation',
  136: 'Neighbour advertisement',
  143: 'Multicast listener report',
};
/**
 * Where Wireshark looks for another packet inside a datagram: L2TP, GTP, AMT, Teredo, PMIPv6, LISP,
 * IPsec, MPLS, GRE, VXLAN, AYIYA, CAPWAP, Geneve, sFlow, OTV, mirrored traffic, LWAPP and TZSP.
 */
const TUNNEL_PORTS = new Set([
  1701, 2152, 2268, 3386, 3544, 4341, 4342, 4500, 4754, 4789, 4790, 5072, 5246, 5247, 5436, 6081,
  6343, 6635, 8472, 10999, 12222, 12223, 37008,
]);
/** Wireshark tries the lower port first, so a client of these is no tunnel, whatever its own port. */
const USUAL_PORTS = new Set([53, 69, 88, 123, 137, 161, 389, 443, 514]);
/** IGMP, ESP, EIGRP, OSPF and VRRP hold no other packet that can be read. */
const PLAIN_PROTOCOLS = [2, 50, 88, 89, 112];
/** Longer options than a router alert may name another destination. */
const PLAIN_HEADER_BYTES = 24;
const [IPV6_ROUTING, ICMP6_REDIRECT] = [43, 137];
const MORE_FRAGMENTS = 0x2000;
const FRAGMENT_OFFSET = 0x1fff;
const IPV6_FRAGMENT = 44;
const AUTHENTICATION = 51;
/** Hop-by-hop options, routing, fragment, authentication, and destination options. */
const IPV6_EXTENSIONS = [0, IPV6_ROUTING, IPV6_FRAGMENT, AUTHENTICATION, 60];

function ports(frame: Frame, name: 'tcp' | 'udp', at: number): void {
  const isTcp = name === 'tcp';
  frame.enter(isTcp ? BIT.tcp : BIT.udp, at);
  frame.need(at + 4);
  frame.tree?.number(`${name}.srcport`, at, 2);
  frame.tree?.number(`${name}.dstport`, at + 2, 2);
  frame.tree?.say(`${frame.u16(at)} → ${frame.u16(at + 2)}`);
  if (frame.quoted) return;
  frame.transport = isTcp ? TRANSPORT.tcp : TRANSPORT.udp;
  frame.srcPort = frame.u16(at);
  frame.dstPort = frame.u16(at + 2);
}

function describeTcp(frame: Frame, tree: Tree, at: number): void {
  const words = FLAG_WORDS.filter((_, bit) => frame.tcpFlags & (1 << bit)).join(', ');
  tree.number('tcp.seq_raw', at + 4, 4);
  tree.number('tcp.ack_raw', at + 8, 4);
  tree.add('tcp.flags', frame.u16(at + 12) & 0xfff, at + 12, 2, words);
  for (const name of FLAG_NAMES)
    tree.add(`tcp.flags.${name}`, frame.tcpFlags & TCP_FLAG[name] ? 1 : 0, at + 13, 1);
  tree.add('tcp.len', frame.payloadLength, frame.payload, frame.payloadLength);
  tree.say(`${tree.info} [${words}] len ${frame.payloadLength}`);
  tree.number('tcp.window_size_value', at + 14, 2);
}

function tcp(frame: Frame, at: number, length: number): void {
  ports(frame, 'tcp', at);
  if (frame.quoted) return;
  frame.sequence = frame.u32(at + 4);
  frame.tcpFlags = frame.u8(at + 13);
  const header = Math.max(20, (frame.u8(at + 12) >> 4) * 4);
  frame.payload = at + header;
  frame.payloadLength = Math.max(0, length - header);
  if (length > header) frame.protocols |= BIT.payload;
  if (length < header || frame.u8(at + 12) >> 4 < 5) frame.protocols |= BIT.undecoded;
  if (frame.tree) describeTcp(frame, frame.tree, at);
}

function udp(frame: Frame, at: number): void {
  ports(frame, 'udp', at);
  const length = Math.max(0, frame.u16(at + 4) - 8);
  frame.tree?.number('udp.length', at + 4, 2);
  frame.tree?.say(`${frame.tree.info} len ${length}`);
  if (!frame.quoted) {
    frame.payload = at + 8;
    frame.payloadLength = length;
  }
  if (length > 0) frame.protocols |= BIT.payload;
  const [from, to] = [frame.u16(at), frame.u16(at + 2)];
  if (!USUAL_PORTS.has(Math.min(from, to)) && (TUNNEL_PORTS.has(from) || TUNNEL_PORTS.has(to)))
    frame.leave('May be a tunnel, which is not decoded');
}

function icmp(frame: Frame, name: 'icmp' | 'icmpv6', at: number): void {
  frame.enter(BIT[name], at);
  const words = name === 'icmp' ? ICMP_TYPES : ICMP6_TYPES;
  const type = frame.u8(at);
  frame.tree?.number(`${name}.type`, at, 1, words);
  frame.tree?.number(`${name}.code`, at + 1, 1);
  frame.tree?.say(words[type] ?? `Type ${type}`);
  if (frame.quoted) return;
  frame.transport = TRANSPORT[name];
  if (name === 'icmpv6' && type === ICMP6_REDIRECT) frame.protocols |= BIT.undecoded;
  frame.quoted = name === 'icmp' ? ICMP_ERRORS.includes(type) : type >= 1 && type <= 4;
  if (frame.quoted) (name === 'icmp' ? ipv4 : ipv6)(frame, at + 8);
}

/** `length` is what the IP header claims: it leaves out padding, and survives a short capture. */
function transport(frame: Frame, protocol: number, at: number, length: number): void {
  frame.end = Math.min(frame.end, at + Math.max(0, length));
  if (protocol === TRANSPORT.tcp) tcp(frame, at, length);
  else if (protocol === TRANSPORT.udp) udp(frame, at);
  else if (protocol === TRANSPORT.icmp) icmp(frame, 'icmp', at);
  else if (protocol === TRANSPORT.icmpv6) icmp(frame, 'icmpv6', at);
  else if (PLAIN_PROTOCOLS.includes(protocol)) frame.tree?.say(`IP protocol ${protocol}`);
  else frame.leave(`IP protocol ${protocol} is not decoded`);
}

/** False for a first fragment that cannot be joined, which is then decoded as far as it goes. */
function stopsAt(frame: Frame, fragment: Fragment): boolean {
  const { offset, start, end } = fragment;
  const canJoin = !frame.quoted && !frame.fragment && start < end && end <= frame.end;
  if (canJoin) frame.fragment = fragment;
  if (canJoin || offset > 0) frame.tree?.say(`Fragment at offset ${offset}`);
  return canJoin || offset > 0;
}

export function ipv4(frame: Frame, at: number): void {
  frame.enter(BIT.ip, at);
  const { tree } = frame;
  const header = (frame.u8(at) & 0xf) * 4;
  if (frame.u8(at) >> 4 !== 4 || header < 20) {
    frame.leave('Not a valid IPv4 header');
    return;
  }
  tree?.number('ip.len', at + 2, 2);
  tree?.number('ip.id', at + 4, 2);
  tree?.add('ip.flags.mf', frame.u16(at + 6) & MORE_FRAGMENTS ? 1 : 0, at + 6, 1);
  tree?.number('ip.ttl', at + 8, 1);
  tree?.number('ip.proto', at + 9, 1, TRANSPORT_WORDS);
  frame.between(at + 12, at + 16, ADDRESS.ipv4);
  tree?.address('ip.src', at + 12, 4);
  tree?.address('ip.dst', at + 16, 4);
  // A card that segments TCP itself leaves the length at zero.
  const length = frame.u16(at + 2) || frame.end - at;
  if (header > PLAIN_HEADER_BYTES || length < header) frame.protocols |= BIT.undecoded;
  const isPart = frame.u16(at + 6) & (MORE_FRAGMENTS | FRAGMENT_OFFSET);
  if (isPart && stopsAt(frame, ipv4Fragment(frame, at, header, length))) return;
  transport(frame, frame.u8(at + 9), at + header, length - header);
}

function ipv4Fragment(frame: Frame, at: number, header: number, length: number): Fragment {
  const protocol = frame.u8(at + 9);
  return {
    identity: frame.u16(at + 4) * 256 + protocol,
    protocol,
    offset: (frame.u16(at + 6) & FRAGMENT_OFFSET) * 8,
    isLast: !(frame.u16(at + 6) & MORE_FRAGMENTS),
    start: at + header,
    end: at + length,
  };
}

/** Undefined for one that is the whole of its datagram. */
function ipv6Fragment(frame: Frame, at: number, end: number): Fragment | undefined {
  const [offset, isLast] = [frame.u16(at + 2) & ~7, !(frame.u16(at + 2) & 1)];
  if (offset === 0 && isLast) return undefined;
  return {
    identity: frame.u32(at + 4),
    protocol: frame.u8(at),
    offset,
    isLast,
    start: at + 8,
    end,
  };
}

/** In a fragment header that byte is reserved: reading it as a length would let a sender hide its ports. */
function extensionSize(type: number, secondByte: number): number {
  if (type === IPV6_FRAGMENT) return 8;
  return type === AUTHENTICATION ? (secondByte + 2) * 4 : (secondByte + 1) * 8;
}

function ipv6Payload(frame: Frame, first: number, start: number, end: number): void {
  let next = first;
  let at = start;
  while (IPV6_EXTENSIONS.includes(next)) {
    const fragment = next === IPV6_FRAGMENT && ipv6Fragment(frame, at, end);
    if (fragment && stopsAt(frame, fragment)) return;
    if (next === IPV6_ROUTING) frame.protocols |= BIT.undecoded;
    const size = extensionSize(next, frame.u8(at + 1));
    next = frame.u8(at);
    at += size;
  }
  transport(frame, next, at, end - at);
}

export function ipv6(frame: Frame, start: number): void {
  frame.enter(BIT.ipv6, start);
  const { tree } = frame;
  tree?.number('ipv6.plen', start + 4, 2);
  tree?.number('ipv6.nxt', start + 6, 1, TRANSPORT_WORDS);
  tree?.number('ipv6.hlim', start + 7, 1);
  frame.between(start + 8, start + 24, ADDRESS.ipv6);
  tree?.address('ipv6.src', start + 8, 16);
  tree?.address('ipv6.dst', start + 24, 16);
  const end = start + 40 + (frame.u16(start + 4) || frame.end - start - 40);
  ipv6Payload(frame, frame.u8(start + 6), start + 40, end);
}

/** Decodes on from a fragment. The frame's bytes become its own headers, then the whole datagram. */
export function decodeJoined(frame: Frame, packetStart: number, datagram: Datagram): void {
  const { protocol, bytes, pieces } = datagram;
  const headers = frame.bytes.subarray(packetStart, frame.fragment?.start);
  const isIpv4 = frame.addressSize === ADDRESS.ipv4;
  frame.bytes = Buffer.concat([headers, bytes]);
  frame.end = frame.bytes.length;
  frame.src -= packetStart;
  frame.dst -= packetStart;
  frame.tree?.add(
    isIpv4 ? 'ip.fragment.count' : 'ipv6.fragment.count',
    pieces,
    headers.length,
    bytes.length,
  );
  frame.attempt((_, at) => {
    if (isIpv4) transport(frame, protocol, at, bytes.length);
    else ipv6Payload(frame, protocol, at, frame.end);
  }, headers.length);
}
