/** Frames and capture files made by hand, for the tests and the benchmarks. */
export interface Segment {
  src?: string;
  dst?: string;
  ports?: [number, number];
  seq?: number;
  ack?: number;
  /** Such as `SA` for SYN and ACK. */
  flags?: string;
  data?: string | Buffer;
}

export const hex = (text: string): Buffer => Buffer.from(text.replaceAll(' ', ''), 'hex');

export function ethernet(type: string, ...payload: Buffer[]): Buffer {
  return Buffer.concat([hex(`020000000002 020000000001 ${type}`), ...payload]);
}

export function ip(
  protocol: number,
  { src = '10.0.0.1', dst = '10.0.0.2' }: Segment,
  ...payload: Buffer[]
): Buffer {
  const packet = Buffer.concat([
    hex('4500 0000 0000 4000 4000 0000'),
    Buffer.from(`${src}.${dst}`.split('.').map(Number)),
    ...payload,
  ]);
  packet.writeUInt16BE(packet.length, 2);
  packet[9] = protocol;
  return packet;
}

export function tcp(segment: Segment = {}): Buffer {
  const { ports = [40_000, 80], seq = 0, ack = 0, flags = 'A', data = '' } = segment;
  const header = hex('0000 0000 00000000 00000000 5000 ffff 0000 0000');
  header.writeUInt32BE(ports[0] * 0x10000 + ports[1]);
  header.writeUInt32BE(seq >>> 0, 4);
  header.writeUInt32BE(ack >>> 0, 8);
  header[13] = [...flags].reduce((bits, flag) => bits | (1 << 'FSRPA'.indexOf(flag)), 0);
  return ethernet('0800', ip(6, segment, header, Buffer.from(data)));
}

export function udp(segment: Segment = {}): Buffer {
  const { ports = [40_000, 53], data = '' } = segment;
  const header = Buffer.alloc(8);
  header.writeUInt32BE(ports[0] * 0x10000 + ports[1]);
  header.writeUInt16BE(8 + data.length, 4);
  return ethernet('0800', ip(17, segment, header, Buffer.from(data)));
}

/** An IPv4 frame, cut into fragments that carry `size` bytes each. */
export function fragmented(frame: Buffer, size: number, identity: number): Buffer[] {
  const payload = frame.subarray(34);
  return Array.from({ length: Math.ceil(payload.length / size) }, (_, place) => {
    const [from, to] = [place * size, (place + 1) * size];
    const part = Buffer.concat([frame.subarray(0, 34), payload.subarray(from, to)]);
    part.writeUInt16BE(part.length - 14, 16);
    part.writeUInt16BE(identity, 18);
    part.writeUInt16BE((to < payload.length ? 0x2000 : 0) | (from / 8), 20);
    return part;
  });
}

/** The same conversation, the other way. */
export function reply({
  src = '10.0.0.1',
  dst = '10.0.0.2',
  ports = [40_000, 80],
  ...rest
}: Segment): Segment {
  return { ...rest, src: dst, dst: src, ports: [ports[1], ports[0]] };
}

export function pcapHeader(linkType = 1): Buffer {
  const header = hex('d4c3b2a1 0200 0400 00000000 00000000 00000400 00000000');
  header.writeUInt32LE(linkType, 20);
  return header;
}

export function pcapRecord(frame: Buffer, wall: number): Buffer {
  const microseconds = Math.round(wall * 1e6);
  const words = Uint32Array.of(
    Math.floor(microseconds / 1e6),
    microseconds % 1e6,
    frame.length,
    frame.length,
  );
  return Buffer.concat([Buffer.from(words.buffer), frame]);
}

/** A packet each millisecond. */
export function pcap(frames: Buffer[], { start = 1_700_000_000, linkType = 1 } = {}): Buffer {
  return Buffer.concat([
    pcapHeader(linkType),
    ...frames.map((frame, place) => pcapRecord(frame, start + place / 1000)),
  ]);
}

export const DNS_QUERY = hex('1234 0100 0001 0000 0000 0000 03646231 036c6162 00 0001 0001');

/** A whole HTTP exchange, whose answer takes a segment for its head and one for each body part. */
export function httpExchange(ends: Segment, path: string, body: string[]): Buffer[] {
  const request = `GET ${path} HTTP/1.1\r\nHost: shop.lab\r\nUser-Agent: curl/8\r\n\r\n`;
  const answer = [`HTTP/1.1 200 OK\r\nContent-Length: ${body.join('').length}\r\n\r\n`, ...body];
  const asked = 101 + request.length;
  const sentBefore = (part: number): number =>
    answer.slice(0, part).reduce((sent, { length }) => sent + length, 501);
  const end = sentBefore(answer.length);
  return [
    tcp({ ...ends, flags: 'S', seq: 100 }),
    tcp(reply({ ...ends, flags: 'SA', seq: 500, ack: 101 })),
    tcp({ ...ends, seq: 101, ack: 501 }),
    tcp({ ...ends, flags: 'PA', seq: 101, ack: 501, data: request }),
    ...answer.map((data, part) => tcp(reply({ ...ends, seq: sentBefore(part), ack: asked, data }))),
    tcp({ ...ends, flags: 'FA', seq: asked, ack: end }),
    tcp(reply({ ...ends, flags: 'FA', seq: end, ack: asked + 1 })),
  ];
}
