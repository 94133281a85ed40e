import { BIT } from './fields.ts';
import { ADDRESS, type Frame } from './frame.ts';
import { ipv4, ipv6 } from './internet-layers.ts';

const LONGEST_802_3_FRAME = 1500;
const MOST_VLAN_TAGS = 8;
const ETHER_TYPES: Record<number, string> = {
  2048: 'IPv4',
  2054: 'ARP',
  33024: 'VLAN',
  34525: 'IPv6',
};
const ARP_OPERATIONS = { 1: 'Request', 2: 'Reply' };
/** LLDP, 802.1X, loop tests, link aggregation, time, wake-up and power-line control carry no other packet. */
const PLAIN_ETHER_TYPES = [0x88cc, 0x888e, 0x9000, 0x8809, 0x88f7, 0x0842, 0x88e1];
const [SPANNING_TREE, CISCO] = [0x4242, 0x0300000c];
/** Its discovery, trunking and spanning tree. */
const PLAIN_CISCO_TYPES = [0x2000, 0x2003, 0x2004, 0x010b];
const NFLOG_PAYLOAD = 9;
const BSD_IPV6_FAMILIES = [10, 23, 24, 28, 30];

const hex = (type: number): string => `0x${type.toString(16).padStart(4, '0')}`;

function arp(frame: Frame, at: number): void {
  frame.enter(BIT.arp, at);
  const { tree } = frame;
  if (!tree) return;
  const operation = tree.number('arp.opcode', at + 6, 2, ARP_OPERATIONS);
  tree.say(`Operation ${operation}`);
  if (frame.u8(at + 4) !== ADDRESS.mac || frame.u8(at + 5) !== ADDRESS.ipv4) return;
  const mac = tree.address('arp.src.hw_mac', at + 8, 6);
  const sender = tree.address('arp.src.proto_ipv4', at + 14, 4);
  tree.address('arp.dst.hw_mac', at + 18, 6);
  const target = tree.address('arp.dst.proto_ipv4', at + 24, 4);
  if (operation === 1) tree.say(`Who has ${target}? Tell ${sender}`);
  if (operation === 2) tree.say(`${sender} is at ${mac}`);
}

function llc(frame: Frame, at: number): void {
  frame.enter(BIT.llc, at);
  const isSnap = frame.u16(at) === 0xaaaa;
  frame.tree?.say(isSnap ? `SNAP protocol ${hex(frame.u16(at + 6))}` : `Service ${frame.u8(at)}`);
  const [vendor, type] = isSnap ? [frame.u32(at + 2), frame.u16(at + 6)] : [];
  // With no vendor's code, the protocol is an EtherType.
  if (vendor === 0x03000000 && (type === 0x0800 || type === 0x86dd || type === 0x0806))
    byEtherType(frame, type, at + 8);
  else if (
    frame.u16(at) !== SPANNING_TREE &&
    !(vendor === CISCO && PLAIN_CISCO_TYPES.includes(type ?? 0))
  )
    frame.protocols |= BIT.undecoded;
}

function byEtherType(frame: Frame, outerType: number, start: number): void {
  let type = outerType;
  let at = start;
  for (; type === 0x8100 || type === 0x88a8 || type === 0x9100; at += 4) {
    if (at - start === 4 * MOST_VLAN_TAGS) break;
    const name = type === 0x88a8 ? 'ieee8021ad' : 'vlan';
    frame.enter(BIT[name], at);
    frame.tree?.add(`${name}.id`, frame.u16(at) & 0xfff, at, 2);
    type = frame.u16(at + 2);
  }
  if (type === 0x0800) ipv4(frame, at);
  else if (type === 0x86dd) ipv6(frame, at);
  else if (type === 0x0806) arp(frame, at);
  else if (type <= LONGEST_802_3_FRAME) llc(frame, at);
  else if (type === 0x88b5) {
    frame.enter(BIT.canary, at);
    frame.tree?.say("The recorder's test of the capture");
  } else if (PLAIN_ETHER_TYPES.includes(type)) frame.tree?.say(`EtherType ${hex(type)}`);
  else frame.leave(`EtherType ${hex(type)} is not decoded`);
}

function ethernet(frame: Frame, at: number): void {
  frame.enter(BIT.eth, at);
  frame.between(at + 6, at, ADDRESS.mac);
  frame.tree?.address('eth.dst', at, 6);
  frame.tree?.address('eth.src', at + 6, 6);
  const type = frame.u16(at + 12);
  if (type > LONGEST_802_3_FRAME)
    frame.tree?.add('eth.type', type, at + 12, 2, `${ETHER_TYPES[type] ?? 'Other'} (${hex(type)})`);
  byEtherType(frame, type, at + 14);
}

/** The two versions of Linux's cooked header hold the same things at different offsets. */
function cooked(
  direction: number,
  addressSize: number,
  address: number,
  type: number,
  size: number,
): Decoder {
  return (frame, at) => {
    frame.enter(BIT.sll, at);
    frame.tree?.number('sll.pkttype', at + direction, 1, {
      0: 'To us',
      1: 'Broadcast',
      4: 'From us',
    });
    if (frame.u8(at + addressSize) === ADDRESS.mac) {
      frame.between(at + address, -1, ADDRESS.mac);
      frame.tree?.address('sll.src.eth', at + address, 6);
    }
    byEtherType(frame, frame.u16(at + type), at + size);
  };
}

function raw(frame: Frame, at: number): void {
  (frame.u8(at) >> 4 === 6 ? ipv6 : ipv4)(frame, at);
}

function loopback(frame: Frame, at: number): void {
  frame.enter(BIT.null, at);
  // It is in the byte order of the machine that captured, and always small.
  const family = frame.u8(at) || frame.u8(at + 3);
  frame.tree?.add('null.family', family, at, 4);
  if (family === 2) ipv4(frame, at + 4);
  else if (BSD_IPV6_FAMILIES.includes(family)) ipv6(frame, at + 4);
  else frame.leave(`Address family ${family} is not decoded`);
}

/** What Linux's firewall logged. Its attributes are in the byte order of the machine that captured. */
function firewallLog(frame: Frame, start: number): void {
  for (let at = start + 4; ; ) {
    const [first, second] = [frame.u8(at), frame.u8(at + 1)];
    const isLittle = frame.u8(at + 3) === 0;
    if (frame.u8(at + (isLittle ? 2 : 3)) === NFLOG_PAYLOAD) {
      raw(frame, at + 4);
      return;
    }
    const size = isLittle ? first + 256 * second : second + 256 * first;
    at += Math.max(4, (size + 3) & ~3);
  }
}

type Decoder = (frame: Frame, at: number) => void;

const LINK_TYPES = new Map<number, Decoder>([
  [0, loopback],
  [1, ethernet],
  [12, raw],
  [14, raw],
  [101, raw],
  [108, loopback],
  [113, cooked(1, 5, 6, 14, 16)],
  [228, ipv4],
  [229, ipv6],
  [239, firewallLog],
  [276, cooked(10, 11, 12, 0, 20)],
]);

/** Decodes up to the transport layer, as far as the captured bytes go. */
export function decodeLayers(frame: Frame, linkType: number, at: number): void {
  const decode = LINK_TYPES.get(linkType);
  if (decode) frame.attempt(decode, at);
  else frame.leave(`Link type ${linkType} is not decoded`);
}
