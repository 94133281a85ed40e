import { endsOf } from './describe.ts';
import { BIT } from './fields.ts';
import { TRANSPORT_WORDS } from './internet-layers.ts';
import type { PacketIndex } from './packet-index.ts';
import type { Conversation } from './types.ts';

export interface Conversations {
  length: number;
  get(place: number): Conversation;
}

/** The TCP, UDP and ICMP conversations among some packets, in the order in which they began, or the largest first. */
export function conversationsAmong(
  index: PacketIndex,
  ids: Uint32Array,
  largest?: 'packets' | 'bytes',
  nameOf?: (flow: number) => string | undefined,
): Conversations {
  const { flows } = index;
  const packets = new Uint32Array(flows.length * 2);
  const bytes = new Float64Array(flows.length * 2);
  const protocols = new Uint32Array(flows.length);
  const last = new Uint32Array(flows.length);
  const firsts: number[] = [];
  for (let place = 0; place < ids.length; place += 1) {
    const id = ids[place] as number;
    const side = index.sides.get(id);
    const flow = side >>> 1;
    if (protocols[flow] === 0 && flows.transport(flow) !== 0) firsts.push(id);
    packets[side] = (packets[side] as number) + 1;
    bytes[side] = (bytes[side] as number) + index.lengths.get(id);
    protocols[flow] = (protocols[flow] as number) | index.protocols.get(id);
    last[flow] = id;
  }

  if (largest) {
    const sizes = largest === 'bytes' ? bytes : packets;
    const sizeOf = (id: number): number =>
      (sizes[index.sides.get(id)] as number) + (sizes[index.sides.get(id) ^ 1] as number);
    firsts.sort((left, right) => sizeOf(right) - sizeOf(left));
  }

  function get(place: number): Conversation {
    const first = firsts[place] as number;
    const flow = index.sides.get(first) >>> 1;
    const ends = endsOf(index, flow * 2);
    const transport = TRANSPORT_WORDS[flows.transport(flow)] as string;
    const name = transport.toLowerCase();
    const sentPackets = packets[flow * 2] as number;
    const sentBytes = bytes[flow * 2] as number;
    return {
      flow,
      transport,
      protocol: ((protocols[flow] as number) & BIT.payload && nameOf?.(flow)) || transport,
      segment: index.segment(first),
      citation: index.origin(first).citation,
      src: ends.src,
      dst: ends.dst,
      srcName: ends.srcName,
      dstName: ends.dstName,
      srcPort: ends.srcPort,
      dstPort: ends.dstPort,
      packets: sentPackets + (packets[flow * 2 + 1] as number),
      bytes: sentBytes + (bytes[flow * 2 + 1] as number),
      sentPackets,
      sentBytes,
      start: index.wall(first),
      end: index.wall(last[flow] as number),
      filter:
        ends.srcPort !== undefined && index.numbersStreams
          ? `${name}.stream == ${flows.stream(flow)}`
          : `conversation == ${flow}`,
    };
  }

  return { length: firsts.length, get };
}
