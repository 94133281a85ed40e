/** A capture of many clients' visits to one server, with their packets interleaved. */
import {
  DNS_QUERY,
  httpExchange,
  pcapHeader,
  pcapRecord,
  udp,
} from '../core/analysis/replay/testing/traffic.ts';

const VISITS_AT_ONCE = 2000;
const PACKETS_PER_SECOND = 10_000;
const BLOCK_BYTES = 4 * 2 ** 20;
const CLIENT = { src: '10.1.0.0', ports: [1024, 80] as [number, number] };
const ITEM = '00000000';
/** Offsets in a pcap record. The destination's address and port follow the source's. */
const SOURCE = { address: 42, port: 50 };

/** A DNS query, then an HTTP exchange of seven packets and its body. Each visit patches a copy. */
const STEPS = [
  udp({ ...CLIENT, ports: [1024, 53], data: DNS_QUERY }),
  ...httpExchange(CLIENT, `/item/${ITEM}`, Array<string>(12).fill('x'.repeat(500))),
].map((frame) => {
  const record = pcapRecord(frame, 0);
  const isReply = record.readUInt16BE(SOURCE.port) === 80;
  const address = SOURCE.address + (isReply ? 4 : 0);
  return { record, address, port: SOURCE.port + (isReply ? 2 : 0), item: record.indexOf(ITEM) };
});

/** Each packet is the next of one of the open visits, chosen by a seeded draw. */
export function* visits(packets: number): Generator<Buffer> {
  yield pcapHeader();
  const count = packets / STEPS.length;
  const open: { visit: number; step: number }[] = [];
  const block = Buffer.alloc(BLOCK_BYTES);
  let filled = 0;
  for (let packet = 0, begun = 0, draw = 1; packet < packets; packet += 1) {
    if (open.length < VISITS_AT_ONCE && begun < count) open.push({ visit: begun++, step: 0 });
    draw = (draw * 48_271) % 0x7fffffff;
    const place = draw % open.length;
    const chosen = open[place] as (typeof open)[number];
    const { record, address, port, item } = STEPS[chosen.step++] as (typeof STEPS)[number];
    if (chosen.step === STEPS.length) open.splice(place, 1);
    if (filled + record.length > block.length) {
      yield block.subarray(0, filled);
      filled = 0;
    }
    block.set(record, filled);
    block.writeUInt32LE(1_700_000_000 + Math.floor(packet / PACKETS_PER_SECOND), filled);
    block.writeUInt32LE((packet % PACKETS_PER_SECOND) * (1e6 / PACKETS_PER_SECOND), filled + 4);
    block.writeUInt16BE(chosen.visit % 1024, filled + address + 2);
    block.writeUInt16BE(1024 + (chosen.visit % 60_000), filled + port);
    if (item >= 0) block.write(String(chosen.visit).padStart(ITEM.length, '0'), filled + item);
    filled += record.length;
  }
  yield block.subarray(0, filled);
}
