import { BIT, FIELDS, PROTOCOLS, topProtocol } from './fields.ts';
import { datagramOf, type Piece, pieceOf } from './fragments.ts';
import { Frame, type PacketLayer, Tree } from './frame.ts';
import { decodeJoined, TRANSPORT } from './internet-layers.ts';
import { decodeLayers } from './link-layers.ts';
import type { PacketIndex } from './packet-index.ts';
import type { Ends, PacketDetail, PacketNode, PacketRow } from './types.ts';

const INFO_CHARACTERS = 300;
const SHOWN_BYTES = 65_536;

async function decodeAlone(index: PacketIndex, id: number, frame: Frame): Promise<Frame> {
  const bytes = await index.bytes(id);
  frame.reset(bytes, bytes.length);
  decodeLayers(frame, index.origin(id).linkType, 0);
  return frame;
}

/** Reads a packet again, up to its transport layer, with the datagram that it completes. */
export async function decodePacket(
  index: PacketIndex,
  id: number,
  frame = new Frame(),
): Promise<Frame> {
  if (!(await decodeAlone(index, id, frame)).fragment) return frame;
  const pieces: Piece[] = [];
  for (const part of index.fragments.partsOf(id)) {
    const piece = pieceOf(await decodeAlone(index, part, new Frame()), part);
    if (piece) pieces.push(piece);
  }
  const datagram = datagramOf(pieces);
  if (datagram) decodeJoined(frame, 0, datagram);
  return frame;
}

export async function dissectPacket(
  index: PacketIndex,
  id: number,
): Promise<{ frame: Frame; tree: Tree }> {
  const frame = new Frame();
  const tree = new Tree(frame);
  frame.tree = tree;
  frame.enter(BIT.frame, 0);
  const time = index.time(id);
  tree.add('frame.number', index.number(id));
  if (time !== null) tree.add('frame.time_epoch', index.wall(id), 0, 0, time);
  tree.add('frame.len', index.lengths.get(id));
  tree.add('frame.cap_len', index.captured.get(id));
  if (index.segment(id)) tree.add('frame.interface_name', index.segment(id));
  await decodePacket(index, id, frame);
  if (frame.transport === TRANSPORT.tcp || frame.transport === TRANSPORT.udp) {
    const name = frame.transport === TRANSPORT.tcp ? 'tcp' : 'udp';
    const value = index.flows.stream(index.sides.get(id) >>> 1);
    const field = {
      name: `${name}.stream` as const,
      value,
      text: String(value),
      start: 0,
      length: 0,
    };
    tree.layers.find((layer) => layer.name === name)?.fields.push(field);
  }
  return { frame, tree };
}

export function endsOf({ flows, names }: PacketIndex, side: number): Ends {
  const src = flows.address(side);
  const dst = flows.address(side ^ 1);
  return {
    src,
    dst,
    srcName: names.get(src),
    dstName: names.get(dst),
    srcPort: flows.port(side),
    dstPort: flows.port(side ^ 1),
  };
}

function rowOf(index: PacketIndex, id: number, frame: Frame, tree: Tree): PacketRow {
  const info = tree.info.slice(0, INFO_CHARACTERS).replace(/\p{Cc}/gu, '·');
  return {
    id,
    number: index.number(id),
    wall: index.wall(id),
    time: index.time(id),
    length: index.lengths.get(id),
    segment: index.segment(id),
    ...endsOf(index, index.sides.get(id)),
    protocol: topProtocol(index.protocols.get(id)),
    info: frame.cut ? `${info} (cut short)`.trim() : info,
    citation: index.origin(id).citation,
  };
}

export async function packetRow(index: PacketIndex, id: number): Promise<PacketRow> {
  const { frame, tree } = await dissectPacket(index, id);
  return rowOf(index, id, frame, tree);
}

function nodeOf({ name, fields }: PacketLayer): PacketNode {
  const children = fields
    .filter((field) => !field.name.startsWith('tcp.flags.'))
    .map(({ name, value, text, start, length }) => ({
      label: `${FIELDS[name][1]}: ${text}`,
      filter: `${name} == ${FIELDS[name][0] === 'text' ? JSON.stringify(value) : value}`,
      bytes: { source: 0, start, length },
      children: [],
    }));
  return { label: PROTOCOLS[name][1], filter: name, children };
}

export async function packetDetail(index: PacketIndex, id: number): Promise<PacketDetail> {
  const { frame, tree } = await dissectPacket(index, id);
  const row = rowOf(index, id, frame, tree);
  const flow = row.srcPort === undefined ? undefined : index.sides.get(id) >>> 1;
  const bytes = frame.bytes.toString('base64', 0, SHOWN_BYTES);
  return { row, tree: tree.layers.map(nodeOf), sources: [{ name: 'Packet', bytes }], flow };
}
