import { stat } from 'node:fs/promises';
import type { Command } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/errors.ts';
import { unlessMissing } from '../../../core/files.ts';
import type { Conversations } from '../../../core/replay/packets/conversations.ts';
import { type Ends, packetRow } from '../../../core/replay/packets/describe.ts';
import { parseFilter } from '../../../core/replay/packets/filter-syntax.ts';
import type { PacketIndex } from '../../../core/replay/packets/packet-index.ts';
import type { Conversation, PacketRow } from '../../../core/replay/types.ts';
import { printable } from '../output.ts';
import { printLines, readRecording, wrongVerb } from '../read-recording.ts';

const LINES_AT_ONCE = 500;

function endsJson({ src, dst, srcName, dstName, srcPort, dstPort }: Ends): object {
  return {
    src: src || null,
    dst: dst || null,
    src_port: srcPort ?? null,
    dst_port: dstPort ?? null,
    src_name: srcName,
    dst_name: dstName,
  };
}

function endText(address: string, name?: string, port?: number): string {
  const host = port !== undefined && address.includes(':') ? `[${address}]` : address || '-';
  return `${host}${port === undefined ? '' : `:${port}`}${name ? ` (${printable(name)})` : ''}`;
}

function packetLine(row: PacketRow, json?: boolean): string {
  const { number, time, length, protocol, info, segment, citation } = row;
  if (json)
    return JSON.stringify({
      number,
      time,
      length,
      ...endsJson(row),
      protocol,
      info,
      segment: segment || undefined,
      ...citation,
    });
  const ends = `${endText(row.src, row.srcName)} → ${endText(row.dst, row.dstName)}`;
  const mark = citation?.verified === false ? 'UNVERIFIED' : '';
  return printable(
    [String(number).padStart(6), time ?? '-', segment, ends, protocol, length, mark, info]
      .filter((cell) => cell !== '')
      .join('  '),
  );
}

/** As `toFixed(6)` writes it, in a fraction of the time. A date's fraction has few enough bits to scale exactly. */
function sixPlaces(wall: number): string {
  const whole = Math.floor(wall);
  const microseconds = Math.round((wall - whole) * 1e6);
  if (whole < 2 ** 20 || microseconds === 1e6) return wall.toFixed(6);
  return `${whole}.${String(microseconds).padStart(6, '0')}`;
}

function conversationLine(one: Conversation, json?: boolean): string {
  const { transport, protocol, segment, packets, bytes, filter } = one;
  const start = sixPlaces(one.start);
  const duration = Math.round((one.end - one.start) * 1e6) / 1e6;
  if (json) {
    const sent = { sent_packets: one.sentPackets, sent_bytes: one.sentBytes };
    return JSON.stringify({
      transport,
      protocol,
      ...endsJson(one),
      packets,
      bytes,
      ...sent,
      start,
      duration,
      segment: segment || undefined,
      filter,
    });
  }
  const ends = `${endText(one.src, one.srcName, one.srcPort)} <-> ${endText(one.dst, one.dstName, one.dstPort)}`;
  const place = segment && `${printable(segment)}  `;
  return `${start}  ${place}${protocol}  ${ends}  ${packets} packets  ${bytes} bytes  ${duration} s`;
}

async function* packetLines(
  index: PacketIndex,
  ids: Uint32Array,
  json?: boolean,
): AsyncGenerator<string> {
  for (const id of ids) yield packetLine(await packetRow(index, id), json);
}

function* conversationLines({ length, get }: Conversations, json?: boolean): Generator<string> {
  for (let first = 0; first < length; first += LINES_AT_ONCE) {
    let lines = conversationLine(get(first), json);
    for (let place = first + 1; place < Math.min(first + LINES_AT_ONCE, length); place += 1)
      lines += `\n${conversationLine(get(place), json)}`;
    yield lines;
  }
}

export function register(program: Command): void {
  program
    .command('packets')
    .description('list the packets or conversations of a capture or a record')
    .argument('<path>', "a pcap or pcapng file, plain or gzip, or a record's folder")
    .option(
      '--filter <expression>',
      'a display filter, such as "tcp.port == 22 && ip.addr == 10.0.0.0/8"',
    )
    .option('--conversations', 'list conversations instead of packets')
    .option('-o, --output <file>', 'write the packets to a new pcapng file instead of listing them')
    .option('--json', 'print a JSON object on each line')
    .action(async (path, { filter = '', conversations, output, json }) => {
      // A slip of the pen should not wait for a large capture to be read.
      if (filter.trim()) parseFilter(filter);
      if (output !== undefined && (await unlessMissing(stat(output)))) {
        throw new StudioError('file-exists', `${output} exists already.`, 'Name a new file.');
      }
      const { recording, cast } = await readRecording(path);
      if (cast) throw wrongVerb(path, 'a terminal recording', 'cast info');
      const selection = { filter, canaries: true };
      if (output !== undefined)
        return recording.save({ request: { format: 'pcapng', ...selection }, path: output });
      if (conversations)
        return printLines(
          conversationLines(await recording.selections.conversations(selection), json),
        );
      const ids = await recording.selections.select(selection);
      // A file is listed in its own order, as tshark lists it; a record's segments merge by time.
      const { packets, badges } = recording.contents;
      await printLines(packetLines(packets, badges ? ids : ids.slice().sort(), json));
    });
}
