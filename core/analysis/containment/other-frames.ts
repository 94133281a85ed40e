/** Frames that are not IPv4. No rule can permit one to leave its segment. */
import { CANARY_ETHERTYPE } from '../../format/streams/coverage.ts';
import { ADDRESS, addressText } from '../packets/frame.ts';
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

/** `body` follows the Ethernet header and any tags. */
export function readOtherFrame(
  frame: Buffer,
  type: number,
  body: Buffer,
): { exchange: Exchange; prints: Prints } {
  const service = serviceOf(type);
  const sender = fingerprint(frame.subarray(6, 12), type);
  if (type !== IPV6 || body.length < IPV6_HEADER) {
    const [from, to] = [addressText(frame, 6, ADDRESS.mac), addressText(frame, 0, ADDRESS.mac)];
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
      from: addressText(body, 8, ADDRESS.ipv6),
      to: addressText(body, 24, ADDRESS.ipv6),
      service,
    },
    prints: {
      // From the addresses on, past the hop limit.
      packet: fingerprint(body.subarray(8), isLocalSource ? sender : type),
      payload: isAnnouncement || carried.length === 0 ? 0 : fingerprint(carried, type),
    },
  };
}
