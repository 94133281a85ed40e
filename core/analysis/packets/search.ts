import { setImmediate } from 'node:timers/promises';
import { findIn } from '../terminal/search.ts';
import type { PacketIndex } from './packet-index.ts';

const PACKETS_BETWEEN_PAUSES = 0x3fff;
const CONTEXT = 60;

/** Each packet whose own bytes hold the text, in any case, with what is around it. */
export async function* searchPackets(
  index: PacketIndex,
  wanted: string,
): AsyncGenerator<{ packet: number; text: string }> {
  for (let packet = 0; packet < index.length; packet += 1) {
    const found = findIn((await index.bytes(packet)).toString(), wanted, CONTEXT);
    if (found) yield { packet, text: found.text.replace(/[\p{Cc}\uFFFD]+/gu, '·') };
    if ((packet & PACKETS_BETWEEN_PAUSES) === PACKETS_BETWEEN_PAUSES) await setImmediate();
  }
}
