/** All that happened, as JSON Lines with the three fields that Timesketch requires of each. */
import type { Citation } from '../citation.ts';
import type { Conversation } from '../packets/types.ts';
import type { ConversationProcesses, Story } from '../story/types.ts';
import type { LaneContents } from './contents.ts';
import type { Moment } from './types.ts';

const DESCRIPTIONS: Record<Moment['kind'], string> = {
  command: 'Command entered',
  marker: 'Marker',
  stage: 'Stage began',
  process: 'Program started',
  goal: 'Goal event',
  line: 'Log line read',
  message: 'Model message',
};

function eventLine(
  wall: number,
  [kind, description]: [string, string],
  message: string,
  { citation, ...fields }: { citation?: Citation } & Record<string, unknown>,
): string {
  const event = {
    message,
    datetime: new Date(wall * 1000).toJSON(),
    timestamp: Math.round(wall * 1e6),
    timestamp_desc: description,
    data_type: `range_studio:${kind}`,
    ...fields,
    chunk: citation && `${citation.writer}/${citation.stream}#${citation.seq}`,
    chunk_sha256: citation?.sha256,
    verified: citation?.verified ?? false,
  };
  return `${JSON.stringify(event)}\n`;
}

export function* timelineLines(
  lanes: Iterable<LaneContents>,
  conversations: Iterable<Conversation & ConversationProcesses>,
  stories: Story[],
): Generator<string> {
  for (const { moments } of lanes) {
    for (const { wall, kind, text, lane, pid, citation } of moments)
      yield eventLine(wall, [kind, DESCRIPTIONS[kind]], text, { lane, pid, citation });
  }
  for (const one of conversations) {
    const { src, dst, srcName = src, dstName = dst, protocol, segment, packets, bytes } = one;
    const port = one.dstPort === undefined ? '' : `, port ${one.dstPort}`;
    yield eventLine(
      one.start,
      ['conversation', 'Conversation began'],
      `${protocol} from ${srcName} to ${dstName}${port}`,
      {
        segment,
        src_ip: src,
        src_port: one.srcPort,
        src_process: one.srcProcess?.name,
        dst_ip: dst,
        dst_port: one.dstPort,
        dst_process: one.dstProcess?.name,
        packets,
        bytes,
        citation: one.citation,
      },
    );
  }
  for (const { goal, steps } of stories) {
    for (const [place, { wall, kind, text, guest, basis, cites }] of steps.entries())
      yield eventLine(wall, ['step', 'Step towards a goal'], text, {
        goal,
        step: place + 1,
        kind,
        guest,
        basis,
        citation: cites[0],
      });
  }
}
