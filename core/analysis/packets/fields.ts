/** The protocols and fields that the index decodes, under Wireshark's names. */

/** Lowest layer first: a packet is listed under the last that it has. */
export const PROTOCOLS = {
  frame: ['Unknown', 'Frame'],
  eth: ['Ethernet', 'Ethernet'],
  sll: ['SLL', 'Linux cooked capture'],
  null: ['Loopback', 'Loopback'],
  ieee8021ad: ['VLAN', '802.1ad service VLAN'],
  vlan: ['VLAN', '802.1Q VLAN'],
  llc: ['LLC', 'Logical link control'],
  canary: ['Canary', "The recorder's test of the capture"],
  arp: ['ARP', 'Address Resolution Protocol'],
  ip: ['IPv4', 'Internet Protocol 4'],
  ipv6: ['IPv6', 'Internet Protocol 6'],
  tcp: ['TCP', 'Transmission Control Protocol'],
  udp: ['UDP', 'User Datagram Protocol'],
  // Above the rest, because an error quotes the packet that caused it.
  icmp: ['ICMP', 'Internet Control Message Protocol'],
  icmpv6: ['ICMPv6', 'Internet Control Message Protocol 6'],
} as const;

export type ProtocolName = keyof typeof PROTOCOLS;

const NAMES = Object.keys(PROTOCOLS) as ProtocolName[];

/** Beside the protocols, and never listed as one. */
const MARKS = {
  /** It may hold addresses, ports or headers that the index does not know of, as a tunnel's does. */
  undecoded: 1 << 29,
  /** TCP or UDP with data. */
  payload: 1 << 28,
};
const PROTOCOL_BITS = 2 ** NAMES.length - 1;

export const BIT = {
  ...(Object.fromEntries(NAMES.map((name, bit) => [name, 1 << bit])) as Record<
    ProtocolName,
    number
  >),
  ...MARKS,
};

export function topName(bits: number): ProtocolName {
  return NAMES[31 - Math.clz32(bits & PROTOCOL_BITS)] ?? 'frame';
}

export function topProtocol(bits: number): string {
  return PROTOCOLS[topName(bits)][0];
}

export type FieldType = 'number' | 'text' | 'ipv4' | 'ipv6' | 'mac';

export const FIELDS = {
  conversation: ['number', 'Conversation'],
  'frame.number': ['number', 'Number'],
  'frame.len': ['number', 'Length on the wire'],
  'frame.cap_len': ['number', 'Length captured'],
  'frame.time_epoch': ['number', 'Unix time'],
  'frame.interface_name': ['text', 'Segment or interface'],
  'eth.dst': ['mac', 'Destination'],
  'eth.src': ['mac', 'Source'],
  'eth.type': ['number', 'Type'],
  'sll.pkttype': ['number', 'Packet type'],
  'sll.src.eth': ['mac', 'Source'],
  'null.family': ['number', 'Family'],
  'ieee8021ad.id': ['number', 'ID'],
  'vlan.id': ['number', 'ID'],
  'arp.opcode': ['number', 'Operation'],
  'arp.src.hw_mac': ['mac', 'Sender MAC'],
  'arp.src.proto_ipv4': ['ipv4', 'Sender address'],
  'arp.dst.hw_mac': ['mac', 'Target MAC'],
  'arp.dst.proto_ipv4': ['ipv4', 'Target address'],
  'ip.len': ['number', 'Total length'],
  'ip.id': ['number', 'Identification'],
  'ip.flags.mf': ['number', 'More fragments'],
  'ip.fragment.count': ['number', 'Fragments joined'],
  'ip.ttl': ['number', 'Time to live'],
  'ip.proto': ['number', 'Protocol'],
  'ip.src': ['ipv4', 'Source'],
  'ip.dst': ['ipv4', 'Destination'],
  'ipv6.plen': ['number', 'Payload length'],
  'ipv6.nxt': ['number', 'Next header'],
  'ipv6.hlim': ['number', 'Hop limit'],
  'ipv6.fragment.count': ['number', 'Fragments joined'],
  'ipv6.src': ['ipv6', 'Source'],
  'ipv6.dst': ['ipv6', 'Destination'],
  'icmp.type': ['number', 'Type'],
  'icmp.code': ['number', 'Code'],
  'icmpv6.type': ['number', 'Type'],
  'icmpv6.code': ['number', 'Code'],
  'tcp.srcport': ['number', 'Source port'],
  'tcp.dstport': ['number', 'Destination port'],
  'tcp.stream': ['number', 'Stream'],
  'tcp.seq_raw': ['number', 'Sequence number'],
  'tcp.ack_raw': ['number', 'Acknowledges'],
  'tcp.flags': ['number', 'Flags'],
  'tcp.flags.fin': ['number', 'FIN'],
  'tcp.flags.syn': ['number', 'SYN'],
  'tcp.flags.reset': ['number', 'RST'],
  'tcp.flags.push': ['number', 'PSH'],
  'tcp.flags.ack': ['number', 'ACK'],
  'tcp.flags.urg': ['number', 'URG'],
  'tcp.window_size_value': ['number', 'Window'],
  'tcp.len': ['number', 'Payload length'],
  'udp.srcport': ['number', 'Source port'],
  'udp.dstport': ['number', 'Destination port'],
  'udp.stream': ['number', 'Stream'],
  'udp.length': ['number', 'Length'],
} as const satisfies Record<string, [FieldType, string]>;

export type FieldName = keyof typeof FIELDS;

/** Fields that stand for either end. */
export const EITHER_END: Record<string, [FieldName, FieldName]> = {
  'eth.addr': ['eth.src', 'eth.dst'],
  'ip.addr': ['ip.src', 'ip.dst'],
  'ipv6.addr': ['ipv6.src', 'ipv6.dst'],
  'tcp.port': ['tcp.srcport', 'tcp.dstport'],
  'udp.port': ['udp.srcport', 'udp.dstport'],
};

export const FILTER_NAMES = [...NAMES, ...Object.keys(EITHER_END), ...Object.keys(FIELDS)];
