import { CANARY, type FrameSummary } from './recording.ts';

const ETHERNET = 1;
const TCP_FLAGS = ['FIN', 'SYN', 'RST', 'PSH', 'ACK', 'URG'];
const ICMP_TYPES: Record<number, string> = {
  0: 'Echo reply',
  3: 'Destination unreachable',
  8: 'Echo request',
  11: 'Time exceeded',
};
const ICMP6_TYPES: Record<number, string> = {
  1: 'Destination unreachable',
  128: 'Echo request',
  129: 'Echo reply',
  133: 'Router solicitation',
  134: 'Router advertisement',
  135: 'Neighbour solicitation',
  136: 'Neighbour advertisement',
  143: 'Multicast listener report',
};
/** Hop-by-hop options, routing, and destination options. */
const IPV6_EXTENSIONS = [0, 43, 60];

// Each of these throws a RangeError when the frame ends too soon.
const mac = (bytes: Buffer, at: number): string =>
  bytes
    .readUIntBE(at, 6)
    .toString(16)
    .padStart(12, '0')
    .replace(/..(?!$)/g, '$&:');
const ipv4 = (bytes: Buffer, at: number): string =>
  [0, 1, 2, 3].map((octet) => bytes.readUInt8(at + octet)).join('.');

function ipv6(bytes: Buffer, at: number): string {
  const groups = Array.from({ length: 8 }, (_, group) =>
    bytes.readUInt16BE(at + 2 * group).toString(16),
  );
  // The URL parser shortens an address the standard way.
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

/** `length` is what the IP header claims: it leaves out padding, and survives a short capture. */
function transport(row: FrameSummary, protocol: number, bytes: Buffer, length: number): void {
  const ports = (): string => `${bytes.readUInt16BE(0)} → ${bytes.readUInt16BE(2)}`;
  if (protocol === 6) {
    row.protocol = 'TCP';
    const flags = TCP_FLAGS.filter((_, bit) => bytes.readUInt8(13) & (1 << bit));
    row.summary = `${ports()} [${flags.join(', ')}] len ${Math.max(0, length - (bytes.readUInt8(12) >> 4) * 4)}`;
  } else if (protocol === 17) {
    row.protocol = 'UDP';
    row.summary = `${ports()} len ${Math.max(0, bytes.readUInt16BE(4) - 8)}`;
  } else if (protocol === 1 || protocol === 58) {
    row.protocol = protocol === 1 ? 'ICMP' : 'ICMPv6';
    row.summary =
      (protocol === 1 ? ICMP_TYPES : ICMP6_TYPES)[bytes.readUInt8(0)] ?? `Type ${bytes[0]}`;
  } else row.summary = `IP protocol ${protocol}`;
}

function network(row: FrameSummary, etherType: number, bytes: Buffer): void {
  if (etherType === 0x0800) {
    Object.assign(row, { protocol: 'IPv4', src: ipv4(bytes, 12), dst: ipv4(bytes, 16) });
    const header = (bytes.readUInt8(0) & 0xf) * 4;
    if (bytes.readUInt16BE(6) & 0x1fff) row.summary = 'Fragment';
    else transport(row, bytes.readUInt8(9), bytes.subarray(header), bytes.readUInt16BE(2) - header);
  } else if (etherType === 0x86dd) {
    Object.assign(row, { protocol: 'IPv6', src: ipv6(bytes, 8), dst: ipv6(bytes, 24) });
    let next = bytes.readUInt8(6);
    let at = 40;
    for (; IPV6_EXTENSIONS.includes(next); at += (bytes.readUInt8(at + 1) + 1) * 8)
      next = bytes.readUInt8(at);
    transport(row, next, bytes.subarray(at), bytes.readUInt16BE(4) + 40 - at);
  } else if (etherType === 0x0806) {
    row.protocol = 'ARP';
    row.summary =
      bytes.readUInt16BE(6) === 1
        ? `Who has ${ipv4(bytes, 24)}? Tell ${ipv4(bytes, 14)}`
        : `${ipv4(bytes, 14)} is at ${mac(bytes, 8)}`;
  } else if (etherType === 0x88b5) {
    Object.assign(row, {
      protocol: CANARY,
      summary: "The recorder's test of the capture (EtherType 0x88b5)",
    });
  } else row.summary = `EtherType 0x${etherType.toString(16).padStart(4, '0')}`;
}

/** Decodes a frame as far as it goes. */
export function dissect(linkType: number, frame: Buffer): FrameSummary {
  const row = { src: '', dst: '', protocol: 'Ethernet', summary: '' };
  if (linkType !== ETHERNET)
    return { ...row, protocol: 'Unknown', summary: `Link type ${linkType} is not decoded` };
  try {
    Object.assign(row, { dst: mac(frame, 0), src: mac(frame, 6) });
    network(row, frame.readUInt16BE(12), frame.subarray(14));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    row.summary = 'Cut short';
  }
  return row;
}
