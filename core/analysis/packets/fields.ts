/** The protocols and fields that are decoded, under Wireshark's names. */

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
  dns: ['DNS', 'Domain Name System'],
  dhcp: ['DHCP', 'Dynamic Host Configuration Protocol'],
  http: ['HTTP', 'Hypertext Transfer Protocol'],
  tls: ['TLS', 'Transport Layer Security'],
  ssh: ['SSH', 'Secure Shell'],
  pgsql: ['PGSQL', 'PostgreSQL'],
  // Above the rest, because an error quotes the packet that caused it.
  icmp: ['ICMP', 'Internet Control Message Protocol'],
  icmpv6: ['ICMPv6', 'Internet Control Message Protocol 6'],
} as const;

export type ProtocolName = keyof typeof PROTOCOLS;

const NAMES = Object.keys(PROTOCOLS) as ProtocolName[];

export const BIT = Object.fromEntries(NAMES.map((name, bit) => [name, 1 << bit])) as Record<
  ProtocolName,
  number
>;

export function topName(bits: number): ProtocolName {
  return NAMES[31 - Math.clz32(bits)] ?? 'frame';
}

export function topProtocol(bits: number): string {
  return PROTOCOLS[topName(bits)][0];
}

export type FieldType = 'number' | 'text' | 'ipv4' | 'ipv6' | 'mac';

export const FIELDS = {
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
  'dns.id': ['number', 'Transaction'],
  'dns.flags.response': ['number', 'Is a response'],
  'dns.flags.rcode': ['number', 'Reply code'],
  'dns.qry.name': ['text', 'Name'],
  'dns.qry.type': ['number', 'Type'],
  'dns.a': ['ipv4', 'Address'],
  'dns.aaaa': ['ipv6', 'Address'],
  'dns.cname': ['text', 'Alias'],
  'dns.ptr.domain_name': ['text', 'Domain name'],
  'dhcp.id': ['number', 'Transaction'],
  'dhcp.ip.your': ['ipv4', 'Offered address'],
  'dhcp.hw.mac_addr': ['mac', 'Client MAC'],
  'dhcp.option.dhcp': ['number', 'Message type'],
  'dhcp.option.hostname': ['text', 'Host name'],
  'http.request': ['number', 'Is a request'],
  'http.request.method': ['text', 'Method'],
  'http.request.uri': ['text', 'Target'],
  'http.response': ['number', 'Is a response'],
  'http.response.code': ['number', 'Status'],
  'http.host': ['text', 'Host'],
  'http.user_agent': ['text', 'User-Agent'],
  'http.server': ['text', 'Server'],
  'http.content_type': ['text', 'Content-Type'],
  'http.authorization': ['text', 'Authorization'],
  'http.cookie': ['text', 'Cookie'],
  'http.location': ['text', 'Location'],
  'tls.record.content_type': ['number', 'Record type'],
  'tls.handshake.extensions_server_name': ['text', 'Server name'],
  'ssh.protocol': ['text', 'Banner'],
  'pgsql.query': ['text', 'Query'],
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
