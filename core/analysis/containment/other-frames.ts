/** Frames that are not IPv4. No rule can permit one to leave its segment. */

import { hexOf } from '../../base/bytes.ts';
import { CANARY_ETHERTYPE } from '../../format/streams/coverage.ts';
import { fingerprint, type Prints } from './prints.ts';

export const ARP = 0x0806;
const IPV6 = 0x86dd;
const IPV6_HEADER = 40;
const TCP = 6;

/** Who sent what kind of frame to whom. */
export interface Exchange {
  from: string;
  to: string;
  service: string;
}

const serviceOf = (type: number): string =>
  type === ARP ? 'arp' : type === IPV6 ? 'ipv6' : `ethertype 0x${type.toString(16)}`;

const macAt = (frame: Uint8Array, at: number): string =>
  hexOf(frame.subarray(at, at + 6)).replace(/..(?!$)/g, '$&:');

function ipv6At(packet: Uint8Array, at: number): string {
  const hex = hexOf(packet.subarray(at, at + 16));
  if (/^0{20}ffff/.test(hex)) return `::ffff:${packet.subarray(at + 12, at + 16).join('.')}`;
  // The URL parser shortens an address the standard way.
  return new URL(`http://[${hex.replace(/.{4}(?!$)/g, '$&:')}]`).hostname.slice(1, -1);
}

/** `body` follows the Ethernet header and any tags. */
export function readOtherFrame(
  frame: Uint8Array,
  type: number,
  body: Uint8Array,
): { exchange: Exchange; prints: Prints } {
  const service = serviceOf(type);
  const sender = fingerprint(frame.subarray(6, 12), type);
  if (type !== IPV6 || body.length < IPV6_HEADER) {
    const [from, to] = [macAt(frame, 6), macAt(frame, 0)];
    // The recorder's own canaries may carry the same bytes on every segment.
    const payload = type === CANARY_ETHERTYPE ? 0 : fingerprint(body, type);
    return {
      exchange: { from, to, service },
      prints: { packet: fingerprint(body, sender), payload },
    };
  }
  // Hosts on different segments announce themselves alike, from link-local addresses or none.
  const isLocalSource = body[8] === 0xfe || body[8] === 0;
  const isAnnouncement = isLocalSource && body[24] === 0xff;
  const carried = body.subarray(IPV6_HEADER + (body[6] === TCP ? 20 : 8));
  return {
    exchange: {
      from: ipv6At(body, 8),
      to: ipv6At(body, 24),
      service,
    },
    prints: {
      // From the addresses on, past the hop limit.
      packet: fingerprint(body.subarray(8), isLocalSource ? sender : type),
      payload: isAnnouncement || carried.length === 0 ? 0 : fingerprint(carried, type),
    },
  };
}
