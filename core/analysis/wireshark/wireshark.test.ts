import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  corpus,
  freshPath,
  hasCorpus,
  load,
  rowsOf,
  START,
  saved,
  writeRun,
} from '../replay/testing/recordings.ts';
import { httpExchange, pcap, reply, tcp } from '../replay/testing/traffic.ts';
import { findSharkd } from './sharkd.ts';

const numbers = async (recording, filter) =>
  (await rowsOf(recording, filter)).map(({ number }) => number);
const everything = { filter: '', canaries: false, first: 0, count: 9 };
const flat = (nodes) => nodes.flatMap((node) => [node, ...flat(node.children)]);

describe.skipIf(!findSharkd())('with sharkd', () => {
  test.skipIf(!hasCorpus).each([
    ['http-contains-split/body.pcap', 'http contains "marmalade"', [7]],
    ['llmnr-mdns/llmnr.pcap', 'dns.qry.name contains "wpad"', [1, 2, 3]],
    [
      'sni-second-segment/sni-late.pcap',
      'tls.handshake.extensions_server_name contains "portal"',
      [5],
    ],
    ['vxlan/vxlan.pcap', 'ip.addr==10.0.0.9', [1, 2, 3, 4, 5, 6, 7, 8]],
    ['modified-pcap/fritz.pcap', 'tcp', [1, 2, 3, 4, 5, 6, 7, 8]],
  ])("%s gives tshark's result", async (file, filter, wanted) => {
    expect(await numbers(await load(corpus('reported', file)), filter)).toEqual(wanted);
  });

  test.skipIf(!hasCorpus)("a firewall's log has its conversation", async () => {
    const recording = await load(corpus('reported', 'nflog/nflog.pcap'));
    expect((await recording.conversations(everything)).rows).toMatchObject([{ transport: 'TCP' }]);
  });

  test('a protocol that we have no dissector for is named, filtered and taken apart', async () => {
    const ports = [40_000, 21];
    const said = [
      tcp(reply({ ports, data: '220 Ready\r\n' })),
      tcp({ ports, ack: 11, data: 'PASS café\r\n' }),
    ];
    const recording = await load(saved(pcap(said)));
    expect(
      await rowsOf(recording, 'ftp.request.command == "PASS" && tcp.port == 21'),
    ).toMatchObject([{ protocol: 'FTP', info: expect.stringContaining('Request: PASS') }]);
    expect(await numbers(recording, 'tcp contains "café"')).toEqual([2]);
    const long = (count) => `!(tcp contains "${'\\"'.repeat(count)}")`;
    expect(await numbers(recording, `ftp && ${long(400)} && ${long(400)}`)).toEqual([1, 2]);
    await expect(numbers(recording, long(900))).rejects.toThrow('too long for');
    expect((await recording.conversations(everything)).rows).toMatchObject([{ protocol: 'FTP' }]);
    const field = flat((await recording.packet({ packet: 1 })).tree).find(
      ({ label }) => label === 'Request command: PASS',
    );
    expect(field).toMatchObject({ bytes: { source: 1, start: 54, length: 4 } });
    expect(await numbers(recording, field.filter)).toEqual([2]);
    expect(await recording.fieldNames({ start: 'smb2.filen' })).toContain('smb2.filename');
    for (const filter of ['tcp && ftp.reqest', 'tcp && ip.addr == localhost'])
      await expect(rowsOf(recording, filter)).rejects.toMatchObject({
        code: 'invalid-filter',
        details: { column: 8 },
      });
  });

  test('a file that is cut short is read as far as it goes', async () => {
    const recording = await load(saved(pcap(httpExchange({}, '/', ['a'])).subarray(0, -9)));
    expect(await numbers(recording, 'http.request')).toEqual([4]);
  });

  test('an export holds the segments of its messages', async () => {
    const path = freshPath('one.pcapng');
    const request = { format: 'pcapng', filter: 'http.response', canaries: true };
    await (await load(saved(pcap(httpExchange({}, '/', ['tide-', 'table']))))).save({
      request,
      path,
    });
    expect(await numbers(await load(path), 'http contains "tide-table"')).toEqual([3]);
  });

  test("a routed packet is read on each of a record's segments", async () => {
    const location = freshPath('record');
    const { writer, add } = writeRun(location);
    add(
      'pcap/inner',
      4,
      pcap(httpExchange({}, '/flag', ['tide-', 'table']), { start: START + 3.1001 }),
    );
    await writer.seal();
    const recording = await load(location);
    const segments = async (filter) =>
      (await rowsOf(recording, filter)).map(({ segment }) => segment);
    expect(await segments('http.request')).toEqual(['dmz', 'inner']);
    const { tree } = await recording.packet({ packet: 0 });
    expect(tree.map(({ filter }) => filter)).toEqual(['frame', 'eth', 'ip', 'tcp']);
    expect(await segments('tcp.analysis.retransmission')).toEqual([]);
    expect(await segments('http.request && tcp.stream == 2')).toEqual(['inner']);
    await expect(segments('tcp.stream % 2 == 0')).rejects.toMatchObject({ code: 'invalid-filter' });
  });

  test.runIf(process.platform === 'linux')(
    'it runs as no root, with none of our environment',
    async () => {
      const recording = await load(saved(pcap([tcp()])));
      await rowsOf(recording);
      const [pid] = execFileSync('pgrep', ['-n', '-P', String(process.pid), 'sharkd'], {
        encoding: 'utf8',
      }).split('\n');
      expect(readFileSync(`/proc/${pid}/status`, 'utf8')).toMatch(/^Uid:\t[1-9].*^CapEff:\t0+$/ms);
      expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).not.toContain('PATH=');
    },
  );
});

test('an engine that ends is an error, and never an empty answer', async () => {
  vi.stubEnv('RANGE_STUDIO_SHARKD', '/bin/false');
  onTestFinished(() => void vi.unstubAllEnvs());
  const recording = await load(saved(pcap([tcp()])));
  await expect(rowsOf(recording, 'http')).rejects.toMatchObject({ code: 'dissector-failed' });
});
