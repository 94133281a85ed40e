/** Joins IP fragments. As in Wireshark, a datagram belongs to the fragment that completes it. */
import { Column } from '../column.ts';
import { LIMITS } from '../limits.ts';
import { countBefore } from '../series.ts';
import type { Fragment, Frame } from './frame.ts';

export interface Piece extends Pick<Fragment, 'offset' | 'isLast' | 'protocol'> {
  /** Its packet. */
  id: number;
  /** A character for each, since a buffer of its own would weigh several times a small piece. */
  bytes: string;
}

export interface Datagram {
  protocol: number;
  bytes: Buffer;
  pieces: number;
}

/** The largest datagram, cut as finely as it can be. */
const MOST_PIECES = 8192;
/** About what a waiting piece takes beside its bytes. */
const PIECE_BYTES = 512;

/** Linux waits this long for the rest of a datagram. After that its identity may be used again. */
const PATIENCE_SECONDS = { ipv4: 30, ipv6: 60 };

const weightOf = (pieces: Piece[]): number =>
  pieces.reduce((total, { bytes }) => total + bytes.length + PIECE_BYTES, 0);

export function pieceOf(frame: Frame, id: number): Piece | undefined {
  if (!frame.fragment) return undefined;
  const { offset, isLast, protocol, start, end } = frame.fragment;
  return { id, offset, isLast, protocol, bytes: frame.text(start, end - start) };
}

/** Of pieces in order of offset. Undefined while there is a hole. */
function wholeLength(pieces: Piece[]): number | undefined {
  let reached = 0;
  for (const { offset, bytes, isLast } of pieces) {
    if (offset > reached) return undefined;
    if (isLast) return offset + bytes.length;
    reached = Math.max(reached, offset + bytes.length);
  }
  return undefined;
}

/** Where pieces overlap, the one that starts first counts, and then the one that came first. */
export function datagramOf(pieces: Piece[]): Datagram | undefined {
  const length = wholeLength(pieces);
  if (length === undefined || !pieces[0]) return undefined;
  const bytes = Buffer.alloc(length);
  for (const piece of [...pieces].reverse())
    bytes.write(piece.bytes, Math.min(piece.offset, length), 'latin1');
  return { protocol: pieces[0].protocol, bytes, pieces: pieces.length };
}

export class Fragments {
  /** The oldest first, each with its pieces in order of offset. */
  readonly #waiting = new Map<string, { since: number; pieces: Piece[] }>();
  #waitingBytes = 0;
  /** The packets that complete a datagram, and where in `#parts` the packets of each end. */
  readonly #completing = new Column();
  readonly #ends = new Column();
  readonly #parts = new Column();

  /** The whole datagram, if this packet's fragment completes one. */
  add(frame: Frame, id: number, segment: number, seconds: number): Datagram | undefined {
    const piece = pieceOf(frame, id);
    if (!piece) return undefined;
    const ends = frame.text(frame.src, 2 * frame.addressSize);
    const key = `${segment} ${frame.fragment?.identity} ${ends}`;
    const waited = seconds - (this.#waiting.get(key)?.since ?? seconds);
    if (waited > PATIENCE_SECONDS[frame.addressSize === 4 ? 'ipv4' : 'ipv6']) this.#forget(key);
    const waiting = this.#waiting.get(key) ?? { since: seconds, pieces: [] };
    const { pieces } = waiting;
    if (pieces.length === MOST_PIECES) return undefined;
    this.#waiting.set(key, waiting);
    let place = pieces.length;
    while (place > 0 && (pieces[place - 1] as Piece).offset > piece.offset) place -= 1;
    pieces.splice(place, 0, piece);
    this.#waitingBytes += weightOf([piece]);
    const datagram = datagramOf(pieces);
    if (datagram) {
      for (const part of pieces) this.#parts.push(part.id);
      this.#completing.push(id);
      this.#ends.push(this.#parts.length);
      this.#forget(key);
    }
    if (this.#waitingBytes > LIMITS.waitingFragmentBytes) this.#forgetOlderHalf();
    return datagram;
  }

  #forgetOlderHalf(): void {
    for (const key of this.#waiting.keys()) {
      if (this.#waitingBytes <= LIMITS.waitingFragmentBytes / 2) return;
      this.#forget(key);
    }
  }

  #forget(key: string): void {
    this.#waitingBytes -= weightOf(this.#waiting.get(key)?.pieces ?? []);
    this.#waiting.delete(key);
  }

  get hasJoined(): boolean {
    return this.#completing.length > 0;
  }

  /** The packets of the datagram that this one completes, itself among them, in order of offset. */
  partsOf(id: number): number[] {
    const place = countBefore(this.#completing, id);
    if (place === this.#completing.length || this.#completing.get(place) !== id) return [];
    const first = place === 0 ? 0 : this.#ends.get(place - 1);
    const length = this.#ends.get(place) - first;
    return Array.from({ length }, (_, part) => this.#parts.get(first + part));
  }
}
