import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { freshPath, load, rowsOf, saved } from '../replay/testing/recordings.ts';
import {
  DNS_QUERY,
  ethernet,
  fragmented,
  hex,
  httpExchange,
  pcap,
  pcapHeader,
  pcapRecord,
  reply,
  tcp,
  udp,
} from '../replay/testing/traffic.ts';

// The index alone. `../wireshark` tests what sharkd adds.
beforeAll(() => void vi.stubEnv('RANGE_STUDIO_SHARKD', '/nowhere'));
afterAll(() => void vi.unstubAllEnvs());

const exchange = httpExchange({}, '/flag', ['tide-', 'table']);
const opened = (bytes, name?) => load(saved(bytes, name));
const block = (type, body) => {
  const size = hex(body).length + 12;
  return Buffer.concat([
    Buffer.from(Uint32Array.of(type, size).buffer),
    hex(body),
    Buffer.from(Uint32Array.of(size).buffer),
  ]);
};
const section = block(0x0a0d0d0a, '4d3c2b1a 01000000 ffffffffffffffff');

test('a fragment that was left waiting is not joined to a later datagram of the same identity', async () => {
  const pieces = (letter) =>
    fragmented(udp({ ports: [7000, 7001], data: letter.repeat(40) }), 24, 7);
  const later = pieces('B').map((frame) => pcapRecord(frame, 1031));
  const stale = pcapRecord(pieces('A')[1], 1000);
  const recording = await opened(Buffer.concat([pcapHeader(), stale, ...later]));
  const joined = await rowsOf(recording, 'udp');
  expect(joined.map(({ number }) => number)).toEqual([3]);
  expect(atob((await recording.packet({ packet: joined[0].id })).sources[0].bytes)).toContain(
    'B'.repeat(40),
  );
});

describe('formats', () => {
  const oneByte = (id) => block(6, `0${id}000000 00000000 80841e00 01000000 01000000 00000000`);
  const named = (letter) => block(1, `01000000 00000000 0200 0100 ${letter}000000`);

  test('an invalid interface description does not renumber the later ones', async () => {
    const blocks = [section, block(1, ''), named('61'), named('62'), oneByte(0), oneByte(1)];
    const recording = await opened(Buffer.concat(blocks));
    expect((await rowsOf(recording)).map(({ segment }) => segment)).toEqual(['a']);
    expect(recording.summary().notices.join()).toContain('1 invalid packet blocks');
  });

  test('both time offsets of an interface count', async () => {
    const shifted = block(1, '01000000 00000000 0e00 0800 6400000000000000 1300 0400 ffffffff');
    const [row] = await rowsOf(await opened(Buffer.concat([section, shifted, oneByte(0)])));
    expect(row.time).toBe('101.999999999');
  });

  test('nothing is read under an unknown major version', async () => {
    const versioned = (version) => block(0x0a0d0d0a, `4d3c2b1a ${version} ffffffffffffffff`);
    const sections = ['01000200', '02000000'].flatMap((one) => [
      versioned(one),
      named('61'),
      oneByte(0),
    ]);
    const recording = await opened(Buffer.concat(sections));
    expect(recording.summary()).toMatchObject({
      packets: 1,
      notices: [expect.stringContaining('at byte 92')],
    });
    expect((await opened(pcap(exchange).fill(3, 4, 5))).summary().packets).toBe(0);
  });

  test('a section for every packet costs no more than one section', async () => {
    const again = [section, named('61'), oneByte(0)];
    const { packets } = (await opened(Buffer.concat([...again, ...again]))).contents;
    expect(packets.origin(1)).toBe(packets.origin(0));
  });

  test('big-endian nanoseconds keep every digit, also through an export', async () => {
    const recording = await opened(
      hex(
        'a1b23c4d 0002 0004 00000000 00000000 0000ffff 00000001 69488b46 09fe183b 00000001 00000001 00',
      ),
    );
    expect((await rowsOf(recording))[0].time).toBe('1766361926.167647291');
    const path = freshPath('named.pcap');
    await recording.save({ request: { format: 'pcapng', filter: '', canaries: true }, path });
    expect((await rowsOf(await load(path)))[0].time).toBe('1766361926.167647291');
  });

  test('each interface has its own resolution, offset and link type', async () => {
    const inEighths = block(1, '9300 0000 00000000 0900 0100 83000000 0e00 0800 6400000000000000');
    const raw = block(1, '6500 0000 00000000');
    const packet = udp({ data: 'four', ports: [1, 2] })
      .subarray(14)
      .toString('hex');
    const bytes = [
      section,
      inEighths,
      raw,
      block(6, '00000000 00000000 0c000000 04000000 04000000 00000000'),
      block(6, `01000000 00000000 0c000000 20000000 20000000 ${packet}`),
    ];
    expect(await rowsOf(await opened(Buffer.concat(bytes)))).toMatchObject([
      { number: 2, time: '0.000012000', protocol: 'UDP', src: '10.0.0.1' },
      {
        number: 1,
        time: '101.500000000',
        protocol: 'Unknown',
        info: 'Link type 147 is not decoded',
      },
    ]);
  });

  test('packets that straddle the blocks of a large file are whole', async () => {
    const frames = Array.from({ length: 2500 }, (_, seq) =>
      tcp({ seq, data: `${'x'.repeat(1000 + (seq % 7))}#${seq}#` }),
    );
    const recording = await opened(gzipSync(pcap(frames)), 'capture.txt');
    expect(recording.summary()).toMatchObject({ packets: 2500, notices: [] });
    expect(await rowsOf(recording, 'frame contains "#2499#"')).toMatchObject([{ number: 2500 }]);
  });
});

describe('bad input', () => {
  const whole = pcap(exchange);
  const threePackets = pcap(exchange.slice(0, 3));

  test.each([
    ['cut in a header', whole.subarray(0, threePackets.length + 5), 'cut short after'],
    ['cut in a packet', whole.subarray(0, threePackets.length + 30), 'cut short after'],
    ['with an absurd length', Buffer.concat([threePackets, Buffer.alloc(99, 0xff)]), 'damaged at'],
    ['ending in zeros', Buffer.concat([threePackets, Buffer.alloc(4096)]), 'damaged at'],
  ])('a file %s shows what is whole and says where it stops', async (_, bytes, words) => {
    expect((await opened(bytes)).summary()).toMatchObject({
      packets: 3,
      notices: [expect.stringContaining(`${words} byte ${threePackets.length}`)],
    });
  });

  test('a cut gzip file gives what it holds', async () => {
    const { packets, notices } = (
      await opened(gzipSync(whole, { level: 0 }).subarray(0, threePackets.length + 40))
    ).summary();
    expect(packets).toBe(3);
    expect(notices[0]).toMatch(/gzip data is cut short/);
  });

  test('short and unknown packets are listed as far as they go', async () => {
    const frames = [
      tcp({ flags: 'S' }).subarray(0, 38),
      ethernet('1234'),
      udp({ data: hex('0000 0000 0001 0000 0000 0000 c00c 0001') }),
    ];
    expect(await rowsOf(await opened(pcap(frames)))).toMatchObject([
      { protocol: 'TCP', dstPort: 80, info: '40000 → 80 (cut short)' },
      { protocol: 'Ethernet', info: 'EtherType 0x1234 is not decoded' },
      { protocol: 'UDP' },
    ]);
  });

  test('a file of another kind is refused', async () => {
    await expect(opened('hello', 'x.pcap')).rejects.toMatchObject({ code: 'not-a-recording' });
  });

  test.each([
    ['tcp.port ==', /Expected a value, at column 12/],
    ['ip.addr == 10.0.0', /not an IPv4 address/],
    ['tcp.port == http', /not a number/],
    ['frame contains "x', /not closed/],
    ['tcp && ', /Expected a protocol or a field, at column 8/],
    ['(tcp', /Expected "\)"/],
    ['('.repeat(999), /at most 50 levels/],
  ])('the filter %s is refused', async (filter, message) => {
    await expect(rowsOf(await opened(whole), filter)).rejects.toMatchObject({
      code: 'invalid-filter',
      message: expect.stringMatching(message),
    });
  });
});

test('a filter that the index cannot answer exactly says so, and how much it left', async () => {
  const tunnelled = udp({
    ports: [9, 4789],
    data: Buffer.concat([hex('08000000 00000100'), tcp()]),
  });
  const recording = await opened(pcap([...exchange, tunnelled]));
  for (const [filter, count] of [
    ['ip.addr == 10.0.0.1', 1],
    ['!smb2', 5],
    ['constructor', 5],
  ]) {
    await expect(rowsOf(recording, filter)).rejects.toMatchObject({
      code: 'dissector-missing',
      message: expect.stringContaining(`${count} of 10 packets are not decoded`),
      hint: expect.stringContaining('wireshark-common'),
    });
  }
  expect(await rowsOf(recording, 'frame contains "/flag"')).toHaveLength(1);
});

test('a search of a loose capture finds packets', async () => {
  const { rows } = await (await opened(pcap(exchange))).search({ text: 'get /FLAG' });
  expect(rows).toMatchObject([{ packet: 3, text: expect.stringContaining('GET /flag HTTP') }]);
});

describe('conversations', () => {
  const text = (stream) =>
    stream.parts.map(({ fromClient, bytes, missing }) => [fromClient, atob(bytes), missing]);

  test('count each direction, and a reused port starts another', async () => {
    const recording = await opened(
      pcap([...exchange, tcp({ flags: 'S', seq: 7 }), udp({ data: DNS_QUERY })]),
    );
    const { rows } = await recording.conversations({
      filter: '',
      canaries: false,
      first: 0,
      count: 9,
    });
    expect(rows).toMatchObject([
      {
        protocol: 'TCP',
        packets: 9,
        sentPackets: 4,
        bytes: Buffer.concat(exchange).length,
        dstPort: 80,
      },
      { protocol: 'TCP', packets: 1, filter: 'tcp.stream == 1' },
      { protocol: 'UDP', transport: 'UDP' },
    ]);
    for (const { filter, packets } of rows)
      expect(await rowsOf(recording, filter)).toHaveLength(packets);
  });

  test('can be listed with the largest first', async () => {
    const recording = await opened(
      pcap([udp({ ports: [1, 2], data: 'x'.repeat(1400) }), ...exchange]),
    );
    const first = async (largest) =>
      (await recording.conversations({ filter: '', canaries: false, first: 0, count: 1, largest }))
        .rows[0].transport;
    expect([await first('packets'), await first('bytes')]).toEqual(['TCP', 'UDP']);
  });

  test('a port scan gives one for each port', async () => {
    const probes = Array.from({ length: 3000 }, (_, port) => ({
      ports: [40_000, port + 1] as [number, number],
    }));
    const frames = [
      ...probes.map((probe) => tcp({ ...probe, flags: 'S' })),
      ...probes.map((probe) => tcp(reply({ ...probe, flags: 'RA' }))),
    ];
    const found = await (await opened(pcap(frames))).conversations({
      filter: '',
      canaries: false,
      first: 2999,
      count: 9,
    });
    expect(found).toMatchObject({ total: 3000, rows: [{ dstPort: 3000, packets: 2 }] });
  });

  test('a stream is put in order across the wrap of its numbers, without repeats, and with its holes', async () => {
    const base = 2 ** 32 - 4;
    const sent = (offset, data) => tcp({ seq: base + 1 + offset, data });
    const frames = [
      tcp({ flags: 'S', seq: base }),
      sent(5, 'world'),
      sent(0, 'hello'),
      sent(3, 'lowo'),
      tcp(reply({ data: 'ok' })),
      sent(14, 'late'),
    ];
    expect(text(await (await opened(pcap(frames))).follow({ flow: 0 }))).toEqual([
      [true, 'helloworld', 0],
      [false, 'ok', 0],
      [true, 'late', 4],
    ]);
  });

  test('packets out of time order are sorted, and keep their numbers', async () => {
    const recording = await opened(
      Buffer.concat([pcapHeader(), ...[3, 1, 2].map((wall) => pcapRecord(tcp(), wall))]),
    );
    expect((await rowsOf(recording)).map(({ number }) => number)).toEqual([2, 3, 1]);
    expect(await recording.locate({ filter: '', canaries: false, wall: 2 })).toEqual({
      passed: 2,
      total: 3,
    });
  });
});
