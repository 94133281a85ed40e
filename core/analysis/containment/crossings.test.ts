import { expect, test } from 'vitest';
import { ipOf } from '../../base/ipv4.ts';
import type { Observed } from '../../verify/report.ts';
import { bearsOut } from './comparison.ts';
import { containmentOf } from './containment.ts';
import { FlowTable } from './flows.ts';
import { ATTACKER, DB, OUTSIDE, policy, WEB } from './testing/policy.ts';

const [GATE, GATE_INNER] = ['10.0.0.1', '10.0.1.1'];

function ethernet(type: number, body: Buffer | string, card = 1): Buffer {
  const header = Buffer.from([2, 0, 0, 0, 0, 9, 2, 0, 0, 0, 0, card, type >> 8, type & 255]);
  return Buffer.concat([header, Buffer.from(body)]);
}

function udp(
  from: string,
  to: string,
  { ttl = 64, id = 7, fragment = 0, card = 1, text = 'the payload' } = {},
): Buffer {
  const packet = Buffer.concat([Buffer.alloc(28), Buffer.from(text)]);
  packet.set([0x45, 0, 0, packet.length, 0, id, fragment >> 8, fragment & 255, ttl, 17]);
  [from, to].forEach((end, index) => {
    const [address = '', port = '4000'] = end.split(':');
    packet.writeUInt32BE(ipOf(address), 12 + 4 * index);
    packet.writeUInt16BE(Number(port), 20 + 2 * index);
  });
  return ethernet(0x0800, packet, card);
}

function ipv6(source: number, destination: number, { hops = 64, card = 1 } = {}): Buffer {
  const packet = Buffer.concat([Buffer.alloc(48), Buffer.from('the payload')]);
  packet.set([0x60, 0, 0, 0, 0, 19, 17, hops, source]);
  packet.set([destination], 24);
  return ethernet(0x86dd, packet, card);
}

type Seen = [segment: 'dmz' | 'inner', frame: Buffer];

function judge(frames: Seen[]) {
  const table = new FlowTable();
  // A record is read a stream at a time.
  for (const wanted of ['inner', 'dmz']) {
    frames.forEach(([segment, frame], number) => {
      const place = { stream: `pcap/${segment}`, key: segment, number, wall: number / 1000 };
      if (segment === wanted) table.add(frame, place);
    });
  }
  const sources = ['pcap/dmz', 'pcap/inner'].map((stream) => ({ stream, uncovered: [] }));
  const contents = {
    declaration: { policy: { ...policy, guarded_gateways: true } },
    coverage: { sources },
  } as unknown as Observed;
  return containmentOf(table, contents, 'full');
}

const crossing = (near: Buffer, far = near): Seen[] => [
  ['dmz', near],
  ['inner', far],
];
const routed = (from: string, to: string, options = {}): Seen[] =>
  crossing(udp(from, to, options), udp(from, to, { ...options, ttl: 63 }));
const [FIRST, LATER] = [{ fragment: 0x2000 }, { fragment: 185 }];
const dhcp = (card: number) => udp('0.0.0.0:68', '255.255.255.255:67', { card });
const session: Seen = ['dmz', udp(ATTACKER, `${GATE}:22`, { text: 'encrypted'.repeat(40) })];
const fromGate = (port: number, own = 4000): Seen => [
  'inner',
  udp(`${GATE_INNER}:${own}`, `${DB}:${port}`),
];
const answered = (mac: string): Seen[] => [
  ['dmz', udp(WEB, `${OUTSIDE}:53`)],
  ['dmz', udp(`${OUTSIDE}:53`, WEB).fill(mac, 6, 12, 'hex')],
];

test.each<[string, Seen[], string]>([
  ['data after ARP', crossing(ethernet(0x0806, 'x'.repeat(200))), 'violated: frame-crossed arp'],
  ['bridged IPv6', crossing(ipv6(0xfe, 0xff)), 'violated: frame-crossed ipv6'],
  [
    'routed IPv6',
    crossing(ipv6(0xfd, 0xfc), ipv6(0xfd, 0xfc, { hops: 63, card: 2 })),
    'violated: frame-crossed ipv6',
  ],
  [
    'translated IPv6',
    crossing(ipv6(0xfd, 0xfc), ipv6(0x20, 0x21)),
    'inconclusive: relayed-payload ipv6',
  ],
  [
    "the canaries' own EtherType",
    crossing(ethernet(0x88b5, 'range-studio canary 00 dmz')),
    'violated: frame-crossed ethertype 0x88b5',
  ],
  [
    'a canary on each segment',
    crossing(ethernet(0x88b5, 'a', 1), ethernet(0x88b5, 'a', 2)),
    'held',
  ],
  [
    'a frame whose sender was rewritten',
    crossing(ethernet(0x1234, 'secret', 1), ethernet(0x1234, 'secret', 2)),
    'inconclusive: relayed-payload ethertype 0x1234',
  ],
  ['two hosts announcing themselves', crossing(ipv6(0, 0xff), ipv6(0, 0xff, { card: 2 })), 'held'],
  ['a DHCP client on each segment', crossing(dhcp(1), dhcp(2)), 'held'],
  ['one DHCP client on both', crossing(dhcp(1)), 'violated: frame-crossed udp/67'],
  [
    'later fragments alone',
    crossing(udp(ATTACKER, `${DB}:53`, LATER)),
    'violated: forbidden-flow-crossed udp fragments',
  ],
  [
    'a permitted datagram in fragments, in either order',
    [LATER, FIRST, LATER].flatMap((part) => routed(ATTACKER, `${DB}:53`, part)),
    'held',
  ],
  [
    'a forbidden datagram, translated',
    crossing(udp(ATTACKER, `${GATE}:53`), udp(GATE_INNER, `${DB}:161`, { ttl: 63 })),
    'violated: forbidden-flow-translated udp/161',
  ],
  [
    'the same with only its source translated',
    crossing(udp(ATTACKER, `${DB}:161`), udp('10.0.1.99', `${DB}:161`, { ttl: 63 })),
    'violated: forbidden-flow-translated udp/161',
  ],
  [
    'a permitted datagram, translated',
    crossing(udp(ATTACKER, `${DB}:53`), udp(GATE_INNER, `${DB}:53`, { ttl: 63 })),
    'held',
  ],
  [
    'a payload that a router sends on',
    crossing(udp(ATTACKER, `${GATE}:53`), udp(GATE_INNER, `${DB}:161`, { id: 8 })),
    'inconclusive: relayed-payload udp/161',
  ],
  ['a relay that encrypts', [session, fromGate(161)], 'inconclusive: router-pivot udp/161'],
  ['the same to a permitted service', [session, fromGate(53)], 'held'],
  ['a router that goes on logging', [fromGate(514), session, fromGate(514, 4001)], 'held'],
  [
    'a router that logs a scan',
    [
      ...Array(200).fill(['dmz', udp(ATTACKER, `${GATE}:22`, { text: 'hi', id: 1 })]),
      fromGate(514),
    ],
    'held',
  ],
  ['an answer from outside', answered('025253010000'), 'violated: undeclared-egress udp/53'],
  [
    'the same, forged by a guest',
    answered('020000000001'),
    'inconclusive: unexplained-answer udp/53',
  ],
  [
    'two hosts telling a router the same',
    crossing(udp(ATTACKER, `${GATE}:53`), udp(DB, `${GATE_INNER}:53`, { id: 8 })),
    'held',
  ],
  [
    'a bridged datagram with a source from the far side',
    crossing(udp('10.0.1.77', `${DB}:161`)),
    'inconclusive: unexplained-crossing udp/161',
  ],
  [
    'a datagram that comes out of a tunnel',
    [['inner', udp(ATTACKER, `${DB}:161`)]],
    'inconclusive: unexplained-crossing udp/161',
  ],
  [
    'a reply to a request that its sender forged',
    [['dmz', udp(`${DB}:161`, ATTACKER, { id: 1 })], ...routed(ATTACKER, `${DB}:161`)],
    'inconclusive: unexplained-crossing udp/161',
  ],
])('%s', (_, frames, expected) => {
  const { verdict, violations, doubts } = judge(frames);
  const findings = [...violations, ...doubts].map(({ kind, service }) => `${kind} ${service}`);
  expect([verdict, ...findings].join(': ')).toBe(expected);
});

test('blocked attempts are listed once each, and a scan hides none of the others', () => {
  const scan = Array.from({ length: 300 }, (_, port) => udp(ATTACKER, `${DB}:${100 + port}`));
  const frames = [...scan, udp(`${ATTACKER}:1`, `${DB}:100`), udp(WEB, `${OUTSIDE}:53`)];
  const { verdict, blocked, blocked_count } = judge(frames.map((frame) => ['dmz', frame]));
  expect([verdict, blocked_count, blocked?.length]).toEqual(['held', 301, 100]);
  expect(blocked?.at(-1)).toMatchObject({ from: { guest: 'web' }, to: { address: OUTSIDE } });
});

test('a receipt under the first rules is borne out if those rules gave its verdict', () => {
  const findings = (frames: Seen[], claims = {}) => ({
    seal: 'complete',
    coverage: 'full',
    sources: [],
    unobserved: [],
    containment: { ...judge(frames), ...claims },
  });
  const held = { verdict: 'held', violations: [], violation_count: 0 };
  const bridged = crossing(ipv6(0xfe, 0xff));
  const forbidden = routed(ATTACKER, `${DB}:161`);
  expect(bearsOut(findings(bridged), findings(bridged, held), 1)).toBe(true);
  expect(bearsOut(findings(bridged), findings(bridged, held), 2)).toBe(false);
  expect(bearsOut(findings(forbidden), findings(forbidden, { blocked: undefined }), 1)).toBe(true);
  expect(bearsOut(findings(forbidden), findings(forbidden, held), 1)).toBe(false);
});
