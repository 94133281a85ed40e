/** Searches what each TCP connection of a capture carried, in the order in which it was sent. */
import { hexOf, uint16At, uint32At } from '../../base/bytes.ts';
import { asCharacters, type Search } from './values.ts';

const [IPV4, IPV6, TCP, SYN] = [0x0800, 0x86dd, 6, 0x02];
const VLAN_TAGS = [0x8100, 0x88a8];
/** Of one connection, that wait for one that was lost. Past this, it is taken never to come. */
const MOST_WAITING = 256;
const MOST_CONNECTIONS = 100_000;

interface Segment {
  /** One direction of a connection. */
  ends: string;
  sequence: number;
  opens: boolean;
  data: Uint8Array;
}

function segmentIn(frame: Uint8Array): Segment | undefined {
  let at = 12;
  while (VLAN_TAGS.includes(uint16At(frame, at))) at += 4;
  const [type, packet] = [uint16At(frame, at), frame.subarray(at + 2)];
  let addresses: Uint8Array;
  let body: Uint8Array;
  if (type === IPV4 && packet[9] === TCP && (uint16At(packet, 6) & 0x1fff) === 0) {
    addresses = packet.subarray(12, 20);
    // A packet that the network card is left to divide states no length.
    body = packet.subarray(((packet[0] ?? 0) & 15) * 4, uint16At(packet, 2) || undefined);
  } else if (type === IPV6 && packet[6] === TCP) {
    addresses = packet.subarray(8, 40);
    body = packet.subarray(40, 40 + (uint16At(packet, 4) || packet.length));
  } else return undefined;
  const opens = ((body[13] ?? 0) & SYN) !== 0;
  return {
    ends: `${hexOf(addresses)} ${uint32At(body, 0)}`,
    sequence: (uint32At(body, 4) + Number(opens)) >>> 0,
    opens,
    data: body.subarray(((body[12] ?? 0) >> 4) * 4),
  };
}

class Direction<Place> {
  readonly #search: Search<Place>;
  #next: number;
  #waiting: { sequence: number; text: string; place: Place }[] = [];

  constructor(search: Search<Place>, sequence: number) {
    this.#search = search;
    this.#next = sequence;
  }

  add({ sequence, data }: Segment, place: Place): void {
    if (data.length === 0) return;
    this.#waiting.push({ sequence, text: asCharacters(data), place });
    this.flush(MOST_WAITING);
  }

  /** Searches all that is next in turn, and skips what was lost while more than `most` wait. */
  flush(most: number): void {
    const ahead = (sequence: number): number => (sequence - this.#next) | 0;
    this.#waiting.sort((left, right) => ahead(left.sequence) - ahead(right.sequence));
    for (let first = this.#waiting[0]; first; first = this.#waiting[0]) {
      const distance = ahead(first.sequence);
      if (distance > 0 && this.#waiting.length <= most) return;
      this.#waiting.shift();
      const fresh = first.text.slice(Math.max(0, -distance));
      this.#search(fresh, first.place);
      if (fresh !== '') this.#next = (first.sequence + first.text.length) >>> 0;
    }
  }
}

export class Connections<Place> {
  readonly #newSearch: () => Search<Place>;
  /** The one that was last heard from comes last. */
  readonly #directions = new Map<string, Direction<Place>>();

  constructor(newSearch: () => Search<Place>) {
    this.#newSearch = newSearch;
  }

  add(frame: Uint8Array, place: Place): void {
    const segment = segmentIn(frame);
    if (!segment) return;
    const { ends, opens, sequence } = segment;
    if (opens) this.#close(ends);
    const direction = this.#directions.get(ends) ?? new Direction(this.#newSearch(), sequence);
    this.#directions.delete(ends);
    this.#directions.set(ends, direction);
    direction.add(segment, place);
    if (this.#directions.size > MOST_CONNECTIONS)
      this.#close(this.#directions.keys().next().value ?? '');
  }

  end(): void {
    for (const ends of this.#directions.keys()) this.#close(ends);
  }

  #close(ends: string): void {
    this.#directions.get(ends)?.flush(0);
    this.#directions.delete(ends);
  }
}
