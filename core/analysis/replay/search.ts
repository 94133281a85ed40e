/** Finds a text in all that a recording holds. */
import { searchPackets } from '../packets/search.ts';
import { findIn, searchTrack } from '../terminal/search.ts';
import type { Contents, LaneContents } from './contents.ts';
import type { Moment } from './types.ts';

async function* inLane(
  { id: lane, track, moments }: LaneContents,
  wanted: string,
): AsyncGenerator<Moment> {
  for await (const hit of track ? searchTrack(track, wanted) : [])
    yield { ...hit, text: hit.isInput ? `typed: ${hit.text}` : hit.text, lane, kind: 'line' };
  for (const moment of moments) {
    const found = !['command', 'message'].includes(moment.kind) && findIn(moment.text, wanted);
    if (found) yield { ...moment, text: found.text };
  }
}

async function* inPackets({ packets }: Contents, wanted: string): AsyncGenerator<Moment> {
  for await (const { packet, text } of searchPackets(packets, wanted)) {
    const lane = `pcap/${packets.segment(packet)}`;
    yield { lane, kind: 'line', wall: packets.wall(packet), text, packet };
  }
}

/** A moment holds only the start of a long message. */
function* inMessages({ witnessed }: Contents, wanted: string): Generator<Moment> {
  for (const { wall, reasoning, text, calls, citation } of witnessed.messages) {
    const found = findIn([reasoning, text, ...calls.map((call) => call.text)].join('\n'), wanted);
    if (found) yield { lane: 'harness', kind: 'message', wall, text: found.text, citation };
  }
}

/** The first `most` from each lane, from the messages and from the packets, in no order. */
export async function hitsIn(
  contents: Contents,
  wanted: string,
  { most, withPackets }: { most: number; withPackets: boolean },
): Promise<Moment[]> {
  const searches = [
    ...Array.from(contents.lanes.values(), (lane) => inLane(lane, wanted)),
    withPackets ? inPackets(contents, wanted) : [],
    inMessages(contents, wanted),
  ];
  const hits: Moment[] = [];
  for (const search of searches) {
    const enough = hits.length + most;
    for await (const hit of search) if (hits.push(hit) >= enough) break;
  }
  return hits;
}
