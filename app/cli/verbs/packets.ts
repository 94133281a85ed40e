import type { Command } from '@commander-js/extra-typings';
import type { Conversations } from '../../../core/analysis/packets/conversations.ts';
import { parseFilter } from '../../../core/analysis/packets/filter-syntax.ts';
import type { Conversation, Ends, PacketRow } from '../../../core/analysis/packets/types.ts';
import type { Recording } from '../../../core/analysis/replay/recording.ts';
import type { ConversationProcesses, ProcessRow } from '../../../core/analysis/story/types.ts';
import { Dissection } from '../../../core/analysis/wireshark/dissection.ts';
import { findSharkd, INSTALL_HINT } from '../../../core/analysis/wireshark/sharkd.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { printable, progress } from '../../output/print.ts';
import { ByteLines } from '../byte-lines.ts';
import {
  printLines,
  printWhenRead,
  readRecording,
  requireNewFile,
  wrongVerb,
} from '../read-recording.ts';

const ROWS_AT_ONCE = 2000;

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

const hostText = (address: string, name?: string): string =>
  `${address || '-'}${name ? ` (${name})` : ''}`;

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
  const ends = `${hostText(row.src, row.srcName)} → ${hostText(row.dst, row.dstName)}`;
  const mark = citation?.verified === false ? 'UNVERIFIED' : '';
  return printable(
    [String(number).padStart(6), time ?? '-', segment, ends, protocol, length, mark, info]
      .filter((cell) => cell !== '')
      .join('  '),
  );
}

const durationOf = ({ start, end }: Conversation): number => Math.round((end - start) * 1e6) / 1e6;

const processJson = (row?: ProcessRow): object | undefined =>
  row && { guest: row.guest, pid: row.pid, name: row.name, command: row.line };

function* conversationsJson(
  recording: Recording,
  { length, get }: Conversations,
): Generator<string> {
  for (let place = 0; place < length; place += 1) {
    const one = recording.withProcesses(get(place));
    const { transport, protocol, segment, packets, bytes, filter } = one;
    yield JSON.stringify({
      transport,
      protocol,
      ...endsJson(one),
      src_process: processJson(one.srcProcess),
      dst_process: processJson(one.dstProcess),
      packets,
      bytes,
      sent_packets: one.sentPackets,
      sent_bytes: one.sentBytes,
      start: one.start.toFixed(6),
      duration: durationOf(one),
      segment: segment || undefined,
      filter,
    });
  }
}

function writeEnd(lines: ByteLines, address: string, name?: string, port?: number): void {
  lines.text(port !== undefined && address.includes(':') ? `[${address}]` : address || '-');
  if (port !== undefined) lines.text(':').count(port);
  if (name) lines.text(` (${printable(name)})`);
}

function writeConversation(lines: ByteLines, one: Conversation & ConversationProcesses): void {
  lines.seconds(one.start).text('  ');
  if (one.segment) lines.text(printable(one.segment)).text('  ');
  writeEnd(lines.text(one.protocol).text('  '), one.src, one.srcName, one.srcPort);
  writeEnd(lines.text(' <-> '), one.dst, one.dstName, one.dstPort);
  lines.text('  ').count(one.packets).text(' packets  ').count(one.bytes).text(' bytes  ');
  lines.seconds(durationOf(one)).trimZeros().text(' s');
  const { srcProcess, dstProcess } = one;
  if (srcProcess || dstProcess)
    lines.text(printable(`  ${srcProcess?.name ?? '?'} <-> ${dstProcess?.name ?? '?'}`));
  lines.text('\n');
}

async function printConversations(
  recording: Recording,
  { length, get }: Conversations,
): Promise<void> {
  const lines = new ByteLines();
  for (let place = 0; place < length; ) {
    while (place < length && !lines.isFull)
      writeConversation(lines, recording.withProcesses(get(place++)));
    await printWhenRead(lines.take());
  }
}

async function* packetLines(
  { selections }: Recording,
  ids: Uint32Array,
  json?: boolean,
): AsyncGenerator<string> {
  for (let first = 0; first < ids.length; first += ROWS_AT_ONCE)
    for (const row of await selections.rows(ids.subarray(first, first + ROWS_AT_ONCE)))
      yield packetLine(row, json);
}

function warnOfLimits(
  { contents: { packets }, selections: { wireshark } }: Recording,
  conversations?: boolean,
): void {
  const undecoded = formatCount(packets.undecoded, 'packet');
  if (conversations && packets.undecoded > 0)
    progress(
      `warning: The conversations inside ${undecoded} are not listed: they are tunnelled, cut short or of another kind. A list or a filter of packets looks inside.`,
    );
  if (!wireshark.program)
    progress(
      `warning: Nothing above TCP and UDP is named without Wireshark's engine, sharkd. ${INSTALL_HINT}`,
    );
  else if (!conversations && !wireshark.canReadAll)
    progress(
      'warning: Nothing above TCP and UDP is named in so many packets. Export fewer with -o, and list those.',
    );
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
      if (output !== undefined) await requireNewFile(output);
      if (output === undefined) Dissection.prepare(findSharkd());
      const { recording, cast } = await readRecording(path);
      if (cast) throw wrongVerb(path, 'a terminal recording', 'cast info');
      const selection = { filter, canaries: true };
      if (output !== undefined)
        return recording.save({ request: { format: 'pcapng', ...selection }, path: output });
      if (conversations) {
        const found = await recording.selections.conversations(selection);
        warnOfLimits(recording, true);
        return json
          ? printLines(conversationsJson(recording, found))
          : printConversations(recording, found);
      }
      const ids = await recording.selections.select(selection);
      // A file is listed in its own order, as tshark lists it; a record's segments merge by time.
      warnOfLimits(recording);
      await printLines(
        packetLines(recording, recording.contents.badges ? ids : ids.slice().sort(), json),
      );
    });
}
