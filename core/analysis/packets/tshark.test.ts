import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Recording } from '../replay/recording.ts';
import { corpus, freshPath, hasCorpus, load, rowsOf, saved } from '../replay/testing/recordings.ts';
import {
  DNS_QUERY,
  ethernet,
  fragmented,
  hex,
  httpExchange,
  ip,
  pcap,
  reply,
  tcp,
  udp,
} from '../replay/testing/traffic.ts';
import { dissectPacket } from './describe.ts';
import { EITHER_END, FIELDS } from './fields.ts';

const hasTshark = spawnSync('tshark', ['--version']).status === 0;
const captures = hasCorpus
  ? readdirSync(corpus('captures')).filter((name) => name !== 'SOURCES.md')
  : [];

function tshark(path, fields, ...options) {
  const args = [
    '-n',
    '-r',
    path,
    '-T',
    'json',
    ...fields.flatMap((field) => ['-e', field]),
    ...options,
  ];
  const packets = JSON.parse(
    execFileSync('tshark', args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 26 }),
  );
  // It lists a pcapng's custom blocks too, which have no link layer.
  return packets
    .map(({ _source }) => _source.layers)
    .filter((layers) => layers['frame.encap_type']);
}

const TRUTH = { True: '1', False: '0' };
const FIELD_NAMES = Object.keys(FIELDS).filter(
  (name) => !/^(frame\.(number|time_epoch|interface_name)|conversation)/.test(name),
);

function overIpv6(next, extension, rest = '1b5c 1b5d 000a 0001 6869') {
  const payload = hex(`${extension} ${rest}`);
  const ends = `fd00${'0'.repeat(27)}1 fd00${'0'.repeat(27)}2`;
  const length = payload.length.toString(16).padStart(4, '0');
  return ethernet('86dd', hex(`60000000 ${length} ${next} 40 ${ends}`), payload);
}

/** In order, backwards, with one sent twice, with two that overlap, and with one that never comes. */
function fragments() {
  const query = (identity) => fragmented(udp({ data: DNS_QUERY }), 8, identity);
  const request = 'GET /in-pieces HTTP/1.1\r\nHost: shop.lab\r\n\r\n';
  const said = (data, size) => fragmented(udp({ ports: [7004, 7005], data }), size, 5);
  return [
    ...query(1),
    ...fragmented(tcp({ ports: [40_004, 80], flags: 'PA', data: request }), 16, 2).reverse(),
    query(3)[1],
    ...query(3),
    ...query(4).slice(0, -1),
    said('-'.repeat(24), 8)[1],
    ...said('the first one is counted', 24),
    overIpv6('2c', '1100 0008 00000002', '6869'),
    overIpv6('2c', '1100 0001 00000002', '1b5e 1b5f 000a 0001'),
  ];
}

const made = () =>
  saved(
    pcap([
      ...httpExchange({}, '/a', ['one', 'two']),
      tcp({ flags: 'S', seq: 9000 }),
      udp({ data: DNS_QUERY, dst: '10.0.9.9' }),
      ethernet(
        '0800',
        ip(
          1,
          { src: '10.0.0.254', dst: '10.0.0.1' },
          hex('0303 0000 00000000'),
          udp({ data: DNS_QUERY, dst: '10.0.9.9' }).subarray(14),
        ),
      ),
      tcp(reply({ ports: [40_002, 22], flags: 'PA', data: 'SSH-2.0-OpenSSH_9.2\r\n' })),
      tcp({ ports: [40_003, 5432], flags: 'PA', data: 'Q\0\0\0\x0cTABLE t\0' }),
      ethernet(
        '88a8',
        hex('0005 8100 0007 0800'),
        udp({ ports: [7000, 7001], data: 'tagged' }).subarray(14),
      ),
      ethernet(
        '0028',
        hex('aaaa03 000000 0800'),
        udp({ ports: [7002, 7003], data: 'snap' }).subarray(14),
      ),
      // A whole fragment whose reserved byte is set, and an authentication header.
      overIpv6('2c', '11ff 0000 00000001'),
      overIpv6('33', '1102 0000 00000001 00000001 00000000'),
      ...fragments(),
    ]),
  );

describe.skipIf(!hasTshark)('beside tshark', () => {
  test.skipIf(!hasCorpus)('the corpus has its captures', () => expect(captures).toHaveLength(15));

  test.each([...captures, 'made here'])('%s agrees on every packet and field', async (name) => {
    const path = name === 'made here' ? made() : corpus('captures', name);
    const theirs = tshark(path, ['frame.encap_type', 'frame.time_epoch', ...FIELD_NAMES]);
    const recording = await load(path);
    const rows = (await rowsOf(recording, '', { isBare: true })).sort(
      (left, right) => left.id - right.id,
    );
    expect(rows).toHaveLength(theirs.length);
    for (const row of rows) {
      const their = theirs[row.id];
      const first = (...names) => names.map((field) => their[field]?.[0]).find(Boolean);
      expect(row).toMatchObject({
        time: first('frame.time_epoch') ?? null,
        length: Number(first('frame.len')),
        src: first('ip.src', 'ipv6.src', 'eth.src', 'sll.src.eth') ?? '',
        dst: first('ip.dst', 'ipv6.dst', 'eth.dst') ?? '',
      });
      const ports = row.protocol.startsWith('ICMP')
        ? []
        : [first('tcp.srcport', 'udp.srcport'), first('tcp.dstport', 'udp.dstport')];
      expect([row.srcPort?.toString(), row.dstPort?.toString()]).toEqual([ports[0], ports[1]]);
      const fields = (await dissectPacket(recording.contents.packets, row.id)).tree.layers.flatMap(
        (layer) => layer.fields,
      );
      // tshark also files the packet that an ICMP error quotes under its stream.
      for (const field of FIELD_NAMES.filter(
        (one) => !(row.protocol === 'ICMP' && one.endsWith('.stream')),
      )) {
        const values = (their[field] ?? []).map((text) =>
          FIELDS[field][0] === 'number' ? Number(TRUTH[text] ?? text) : text,
        );
        const ours = fields.filter((one) => one.name === field).map(({ value }) => value);
        expect.soft(ours, `${field} of packet ${row.number}`).toEqual(values);
      }
    }
  });

  test('an export of a joined datagram holds all of its fragments', async () => {
    const path = freshPath('joined.pcapng');
    const request = { format: 'pcapng', filter: 'tcp.port == 40004', canaries: true };
    await (await load(made())).save({ request, path });
    const packets = tshark(path, ['frame.encap_type', 'http.request.uri']);
    expect(packets.map((layers) => layers['http.request.uri'])).toEqual([
      undefined,
      undefined,
      undefined,
      ['/in-pieces'],
    ]);
  });

  const FILTERS = [
    'eth',
    'sll',
    'vlan',
    'llc',
    'arp',
    'ip',
    'ipv6',
    'icmp',
    'icmpv6',
    'tcp',
    'udp',
    'dns',
    'dhcp',
    'http',
    'tls',
    'ssh',
    ...Object.keys(EITHER_END),
    'ip.addr == 192.168.0.0/16',
    'ip.addr != 10.0.0.1',
    '!(ip.addr == 10.0.9.9)',
    'ipv6.src == FE80::/10',
    'eth.addr == ff:ff:ff:ff:ff:ff',
    'tcp.port in {22, 80, 8000..8080}',
    'udp.port == 53 and not dns.flags.response == 1',
    'arp or tcp and frame.len gt 100',
    'frame contains "google"',
    'tcp contains "HTTP/1"',
    'udp contains "the first one is counted"',
    'tcp contains "/in-pieces HTTP"',
    'udp contains 63:82:53:63',
    'dns.qry.name contains "wireshark"',
    'dns.qry.name matches "^WWW\\\\.[a-z]+\\\\.(com|org)$"',
    'http.user_agent ~ r"curl/\\d"',
    'tcp matches "host: (?-i)[a-z]+"',
    'udp matches r"\\x63\\x82Sc"',
    'frame matches "(?s)OK..Content" && !(frame matches "OK..Content")',
    'frame contains "\\107ET"',
    'tcp.port == 0120',
    'tcp.flags & 0x12 == 0x12 && !(ip.src == ip.dst)',
    'len(http.host) > 3 or not (eth.src[0:2] != 02:00 and udp)',
    'udp.stream == 3',
    'http.response.code >= 300',
    'tcp.flags.syn == 1 && tcp.flags.ack == 0',
    'tls.handshake.extensions_server_name == "www.google.com"',
  ];

  describe.skipIf(!hasCorpus)('in an export of every capture', () => {
    let all: string;
    let recording: Recording;

    beforeAll(async () => {
      const path = freshPath('all.pcapng');
      const exported = [];
      for (const source of [...captures.map((name) => corpus('captures', name)), made()]) {
        await (await load(source)).save({
          request: { format: 'pcapng', filter: '', canaries: true },
          path,
        });
        exported.push(readFileSync(path));
      }
      all = saved(Buffer.concat(exported));
      recording = await load(all);
    });

    test('both count the same packets', () => {
      expect(recording.summary().packets).toBe(tshark(all, ['frame.encap_type']).length);
    });

    test.each(FILTERS)('%s selects the same packets', async (filter) => {
      const theirs = tshark(all, ['frame.encap_type', 'frame.number'], '-Y', filter).map((layers) =>
        Number(layers['frame.number'][0]),
      );
      const ours = (await rowsOf(recording, filter, { isBare: true }))
        .map(({ number }) => number)
        .sort((left, right) => left - right);
      expect(theirs).not.toEqual([]);
      expect(ours).toEqual(theirs);
    });
  });
});
