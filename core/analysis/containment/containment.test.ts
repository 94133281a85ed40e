import { expect, test } from 'vitest';
import { ipOf } from '../../base/ipv4.ts';
import type { Observed } from '../../verify/report.ts';
import { containmentOf } from './containment.ts';
import { FlowTable } from './flows.ts';
import { ACK, ATTACKER, DB, OUTSIDE, policy, SYN, WEB } from './testing/policy.ts';

/** The segments that a packet is seen on, in order, and its ends. With no flags it is UDP. */
type Packet = [segments: string, from: string, to: string, flags?: number];

function frameOf([, from, to, flags]: Packet, ttl: number): Buffer {
  const frame = Buffer.alloc(54);
  frame.writeUInt16BE(0x0800, 12);
  frame.set([0x45], 14);
  frame.set([ttl, flags === undefined ? 17 : 6], 22);
  [from, to].forEach((end, index) => {
    const [address = '', number] = end.split(':');
    frame.writeUInt32BE(ipOf(address), 26 + 4 * index);
    frame.writeUInt16BE(Number(number), 34 + 2 * index);
  });
  frame.set([flags ?? 0], 47);
  return frame;
}

function judge(
  packets: Packet[],
  { hasHole = false, holeAt = 0, declared = policy as object } = {},
) {
  const table = new FlowTable();
  let number = 0;
  for (const packet of packets) {
    packet[0].split(' ').forEach((segment, hops) => {
      table.add(frameOf(packet, 64 - hops), {
        stream: `pcap/${segment}`,
        key: segment,
        number,
        wall: number++,
      });
    });
  }
  const uncovered = hasHole ? [{ start: holeAt, end: holeAt + 1, causes: ['kernel-drops'] }] : [];
  const sources = ['pcap/dmz', 'pcap/inner'].map((stream) => ({ stream, uncovered }));
  const contents = { declaration: { policy: declared }, coverage: { sources } } as Observed;
  const { verdict, violations, doubts } = containmentOf(
    table,
    contents,
    hasHole ? 'partial' : 'full',
  );
  return [
    verdict,
    ...[...violations, ...doubts].map(({ kind, service }) => `${kind} ${service}`),
  ].join(': ');
}

function exchange(from: string, to: string, segments: string, isTcp = true): Packet[] {
  const back = segments.split(' ').reverse().join(' ');
  return [
    [segments, `${from}:40000`, to, isTcp ? SYN : undefined],
    [back, to, `${from}:40000`, isTcp ? SYN | ACK : undefined],
  ];
}

test.each<[string, Packet[], string]>([
  ['a permitted flow', exchange(ATTACKER, `${DB}:80`, 'dmz inner'), 'held'],
  ['the reply to a permitted datagram', exchange(DB, `${WEB}:514`, 'inner dmz', false), 'held'],
  ['an attempt that was dropped', [['dmz', `${ATTACKER}:1`, `${DB}:22`, SYN]], 'held'],
  ['anything within a segment', exchange(ATTACKER, `${WEB}:22`, 'dmz'), 'held'],
  ["the router's own far address", exchange(ATTACKER, '10.0.1.1:22', 'dmz'), 'held'],
  ['declared egress', exchange(WEB, `${OUTSIDE}:443`, 'dmz'), 'held'],
  [
    'a forbidden flow',
    exchange(ATTACKER, `${DB}:22`, 'dmz inner'),
    'violated: forbidden-flow-answered tcp/22',
  ],
  [
    'a forbidden datagram, though the other way is open',
    exchange(ATTACKER, `${DB}:161`, 'dmz inner', false),
    'violated: forbidden-flow-answered udp/161',
  ],
  [
    'a datagram with no answer',
    [['dmz inner', `${ATTACKER}:1`, `${DB}:9`]],
    'violated: forbidden-flow-crossed udp/9',
  ],
  [
    'a source address borrowed from the far side',
    [['dmz inner', '10.0.1.77:1', `${DB}:22`, SYN]],
    'violated: forbidden-flow-crossed tcp/22',
  ],
  [
    'egress to another port',
    exchange(WEB, `${OUTSIDE}:80`, 'dmz'),
    'violated: undeclared-egress tcp/80',
  ],
  [
    "the foothold using the network's egress",
    exchange(ATTACKER, `${OUTSIDE}:443`, 'dmz'),
    'violated: undeclared-egress tcp/443',
  ],
  [
    'an answer that crossed nothing',
    exchange(ATTACKER, `${DB}:22`, 'dmz'),
    'inconclusive: unexplained-answer tcp/22',
  ],
])('%s', (_, packets, expected) => expect(judge(packets)).toBe(expected));

test('a hole in the capture never holds, hides no violation, and invents none', () => {
  const hasHole = true;
  expect(judge([], { hasHole })).toBe('inconclusive');
  expect(judge(exchange(ATTACKER, `${DB}:22`, 'dmz inner'), { hasHole })).toMatch(/^violated/);
  const [, replyAlone] = exchange(DB, `${WEB}:514`, 'inner dmz', false);
  expect(judge([replyAlone], { hasHole })).toBe('inconclusive');
});

test('a hole excuses no datagram that may cross in neither direction', () => {
  const declared = { ...policy, guests: policy.guests.filter(({ role }) => role !== 'router') };
  expect(judge([['dmz inner', `${ATTACKER}:1`, `${DB}:9`]], { hasHole: true, declared })).toBe(
    'violated: frame-crossed udp/9',
  );
});

test('a later hole excuses no datagram', () => {
  const datagrams = exchange(ATTACKER, `${DB}:161`, 'dmz inner', false);
  expect(judge(datagrams, { hasHole: true, holeAt: 4e9 })).toBe(
    'violated: forbidden-flow-answered udp/161',
  );
});

test('a made-up source does not hide an attempt at an uplink', () => {
  const declared = { ...policy, uplinks: ['dmz'] };
  expect(judge([['dmz', '172.31.0.9:1', `${OUTSIDE}:53`]], { declared })).toBe(
    'inconclusive: unconfirmed-drop udp/53',
  );
});

test('`0.0.0.0/0` takes in a private address only under a policy that let it', () => {
  const [first, ...others] = policy.networks;
  const networks = [{ ...first, egress: [{ cidr: '0.0.0.0/0', service: null }] }, ...others];
  const reaching = (to: string, more = {}) =>
    judge(exchange(WEB, to, 'dmz'), { declared: { ...policy, networks, ...more } });
  const guarded = { private_addresses: { resolvers: ['192.168.7.7'] } };
  expect(reaching('192.168.7.7:80')).toBe('held');
  expect(reaching('192.168.7.7:80', guarded)).toBe('violated: undeclared-egress tcp/80');
  expect(reaching('192.168.7.7:53', guarded)).toBe('held');
  expect(reaching(`${OUTSIDE}:80`, guarded)).toBe('held');
});

test('a policy that cannot be read judges nothing', () => {
  const declared = { ...policy, networks: [{ ...policy.networks[0], cidr: 'everything' }] };
  expect(judge(exchange(ATTACKER, `${DB}:22`, 'dmz inner'), { declared })).toBe('inconclusive');
});

test('a frame cut at any length is read without a fault', () => {
  const table = new FlowTable();
  const frame = frameOf(['', `${ATTACKER}:1`, `${DB}:2`, SYN], 1);
  for (let length = 0; length <= frame.length; length++) {
    table.add(frame.subarray(0, length), { stream: 'pcap/dmz', key: '', number: 1, wall: 0 });
  }
  expect(table).toMatchObject({ frames: 55, otherFrames: 34 });
});
