/** What conversations carry, by Wireshark's reading of a sample of them, since reading all is slow. */
import { TRANSPORT_WORDS } from '../packets/internet-layers.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import type { Summary } from './dissection.ts';
import type { Wireshark } from './wireshark.ts';

/** With no more packets than this, every conversation is in the sample. */
const FEW_PACKETS = 5000;
const PACKETS_OF_EACH = 24;
const MOST_SAMPLED = 20_000;
const BARE = new Set(Object.values(TRANSPORT_WORDS));

/** Gives a conversation's name: its own, or else that of the first one to the same address and port. */
export async function conversationNames(
  index: PacketIndex,
  wireshark: Wireshark,
): Promise<(flow: number) => string | undefined> {
  const { flows, sides } = index;
  const firstOf = new Map<number, number>();
  /** By flow: how many more of its packets are wanted, once it has been met. */
  const wanted = new Int8Array(flows.length).fill(-1);
  const sample: number[] = [];
  for (let id = 0; id < index.length && sample.length < MOST_SAMPLED; id += 1) {
    const flow = sides.get(id) >>> 1;
    if (wanted[flow] === -1) {
      const service = flows.port(flow * 2) === undefined ? undefined : flows.service(flow);
      const isFirst = service !== undefined && !firstOf.has(service);
      if (isFirst) firstOf.set(service, flow);
      wanted[flow] =
        isFirst || (service !== undefined && index.length <= FEW_PACKETS) ? PACKETS_OF_EACH : 0;
    }
    if (wanted[flow] === 0) continue;
    wanted[flow] = (wanted[flow] as number) - 1;
    sample.push(id);
  }
  const summaries = new Map<number, Summary>();
  if (sample.length > 0)
    await wireshark.withSome(Uint32Array.from(sample), (part) => part.summarise(sample, summaries));
  const names = new Map<number, string>();
  for (const [id, { protocol }] of summaries)
    if (!BARE.has(protocol)) names.set(sides.get(id) >>> 1, protocol);
  return (flow) => names.get(flow) ?? names.get(firstOf.get(flows.service(flow)) ?? -1);
}
