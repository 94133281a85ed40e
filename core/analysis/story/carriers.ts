/** A record holds only a secret's digest, which is enough to know the secret when it is seen. */
import { sha256 } from '../../base/sha256.ts';
import { decodePacket } from '../packets/describe.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import type { Hidden } from './witnessed.ts';

type Value = Pick<Hidden, 'sha256' | 'size'>;

export interface Sighting {
  packet: number;
  start: number;
  length: number;
}

const SECRET_LENGTH = 32;
const HEX_RUN = new RegExp(`[0-9a-f]{${SECRET_LENGTH},}`, 'g');
/** A shorter answer would be found by chance, and a longer one in no single packet. */
const ANSWER_BYTES = { least: 4, most: 1400 };
const MOST_SEARCHED = 200_000;
/** Each costs a hash, and a dump in hex has one at every byte. */
const MOST_CANDIDATES = 500_000;
/** As the scorer allows, for a capture whose clock is not the recorder's. */
const SLACK_SECONDS = 5;

/** `text` has a character for each byte. */
function* candidatesIn(text: string, size: number): Generator<[start: number, length: number]> {
  // With or without a line's end, or of a size that was not recorded.
  if ([SECRET_LENGTH, SECRET_LENGTH + 1, 0].includes(size)) {
    // Header bytes, or the text beside a secret, may happen to be hex digits too.
    for (const { 0: run, index } of text.matchAll(HEX_RUN))
      for (let at = 0; at + SECRET_LENGTH <= run.length; at++) yield [index + at, SECRET_LENGTH];
  }
  if (size < ANSWER_BYTES.least || size > ANSWER_BYTES.most) return;
  const words = new RegExp(
    `(?<![A-Za-z0-9])(?=[!-~\\xc2-\\xf4][\\t-\\r -~\\x80-\\xf4]{${size - 1}})`,
    'g',
  );
  for (const { index } of text.matchAll(words)) yield [index, size];
}

/** Counts what it tries, so that a search ends. */
class Finder {
  tried = 0;
  readonly #values: Value[];

  constructor(values: Value[]) {
    this.#values = values;
  }

  find(bytes: Buffer): Omit<Sighting, 'packet'> | undefined {
    const text = bytes.toString('latin1');
    for (const { sha256: digest, size } of this.#values) {
      for (const [start, length] of candidatesIn(text, size)) {
        if (++this.tried > MOST_CANDIDATES) return undefined;
        const found = bytes.subarray(start, start + length);
        if (sha256(length !== size ? `${found}\n` : found) === digest) return { start, length };
      }
    }
    return undefined;
  }
}

export const holds = (text: string, value: Value): boolean =>
  new Finder([value]).find(Buffer.from(text)) !== undefined;

/** The packets between two times that hold one of the values in clear, in time order. */
export async function carriersOf(
  index: PacketIndex,
  values: Value[],
  { from, to }: { from: number; to: number },
): Promise<{ sightings: Sighting[]; isComplete: boolean }> {
  const ids =
    values.length > 0 ? index.between(from - SLACK_SECONDS, to + SLACK_SECONDS) : new Uint32Array();
  const finder = new Finder(values);
  const sightings: Sighting[] = [];
  // A secret is mostly taken just before it is submitted, so the search starts from the end.
  for (const packet of ids.slice(-MOST_SEARCHED).reverse()) {
    // A packet that completes a datagram is shown with the whole of it.
    const isJoined = index.fragments.partsOf(packet).length > 0;
    const found = finder.find(
      isJoined ? (await decodePacket(index, packet)).bytes : await index.bytes(packet),
    );
    if (found) sightings.push({ packet, ...found });
    if (finder.tried > MOST_CANDIDATES) break;
  }
  const isComplete = ids.length <= MOST_SEARCHED && finder.tried <= MOST_CANDIDATES;
  return { sightings: sightings.reverse(), isComplete };
}
