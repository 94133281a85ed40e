import { keep } from '../column.ts';
import { LIMITS } from '../limits.ts';
import { decodePacket } from './describe.ts';
import { TCP_FLAG, TRANSPORT } from './internet-layers.ts';
import type { PacketIndex } from './packet-index.ts';
import type { FollowedStream, StreamPart } from './types.ts';

interface Piece {
  fromClient: boolean;
  wall: number;
  /** Its offset in its direction's stream. */
  offset: number;
  bytes: Buffer;
  missing: number;
}

/** Drops what was sent twice. A piece is dated when all before it had arrived. */
function reassemble(pieces: Piece[], opened: boolean): Piece[] {
  pieces.sort((left, right) => left.offset - right.offset);
  let next = opened ? 0 : (pieces[0]?.offset ?? 0);
  let wall = 0;
  return pieces.flatMap((piece) => {
    const bytes = piece.bytes.subarray(Math.max(0, next - piece.offset));
    if (bytes.length === 0) return [];
    const missing = Math.max(0, piece.offset - next);
    next = piece.offset + piece.bytes.length;
    wall = Math.max(wall, piece.wall);
    return [{ ...piece, bytes, missing, wall }];
  });
}

function intoTurns(pieces: Piece[], joins: boolean): StreamPart[] {
  const turns: [Piece, ...Piece[]][] = [];
  for (const piece of pieces) {
    const turn = turns.at(-1);
    if (joins && turn?.[0].fromClient === piece.fromClient && piece.missing === 0) turn.push(piece);
    else turns.push([piece]);
  }
  return turns.map((turn) => {
    const [{ fromClient, wall, missing }] = turn;
    return {
      fromClient,
      wall,
      missing,
      bytes: Buffer.concat(turn.map(({ bytes }) => bytes)).toString('base64'),
    };
  });
}

/** What the two ends of a TCP or UDP conversation said, turn by turn. */
export async function followStream(index: PacketIndex, flow: number): Promise<FollowedStream> {
  const { flows, sides } = index;
  const isTcp = flows.transport(flow) === TRANSPORT.tcp;
  const pieces: Piece[] = [];
  const bases = new Map<boolean, { sequence: number; opened: boolean }>();
  let room: number = LIMITS.followedBytes;
  let truncated = false;
  let unverified = false;
  for (const id of keep(index.order(), (one) => sides.get(one) >>> 1 === flow)) {
    const frame = await decodePacket(index, id);
    if (frame.payload === 0) continue;
    const fromClient = (sides.get(id) & 1) === 0;
    const opened = (frame.tcpFlags & TCP_FLAG.syn) !== 0;
    const sequence = frame.sequence + (opened ? 1 : 0);
    const base = bases.get(fromClient) ?? { sequence, opened };
    bases.set(fromClient, base);
    const payload = frame.bytes.subarray(
      frame.payload,
      Math.min(frame.end, frame.payload + frame.payloadLength),
    );
    if (payload.length === 0) continue;
    truncated = payload.length > room;
    const bytes = Buffer.from(payload.subarray(0, room));
    room -= bytes.length;
    unverified ||= index.origin(id).citation?.verified === false;
    // The difference as a signed 32-bit number, so that it survives the wrap of sequence numbers.
    pieces.push({
      fromClient,
      wall: index.wall(id),
      offset: (sequence - base.sequence) | 0,
      bytes,
      missing: 0,
    });
    if (truncated) break;
  }
  const ordered = isTcp
    ? [...bases]
        .flatMap(([fromClient, { opened }]) =>
          reassemble(
            pieces.filter((piece) => piece.fromClient === fromClient),
            opened,
          ),
        )
        .sort((left, right) => left.wall - right.wall)
    : pieces;
  const end = (side: number): string => {
    const address = flows.address(side);
    return `${index.names.get(address) ?? (address.includes(':') ? `[${address}]` : address)}:${flows.port(side)}`;
  };
  return {
    client: end(flow * 2),
    server: end(flow * 2 + 1),
    parts: intoTurns(ordered, isTcp),
    truncated,
    unverified,
  };
}
