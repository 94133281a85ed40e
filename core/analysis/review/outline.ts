/** What it takes to draw a record: its streams over time, and the chain around each break. */

import type { Source } from '../../format/source.ts';
import { entriesOf } from '../../storage/record/entries.ts';
import type { WriterCheck } from '../../verify/record/writer.ts';

const NEIGHBOURS = 2;
const MARKS_PER_LANE = 400;

type MarkState = 'chunk' | 'gap' | 'unverified';

export interface Lane {
  writer: string;
  stream: string;
  bytes: number;
  marks: { state: MarkState; start: number; end: number }[];
}

interface ChainLink {
  label: string;
  chain: string;
  wall: number;
  state: 'good' | 'broken' | 'unverified';
}

export interface WriterOutline {
  writer: string;
  lanes: Lane[];
  entries: number;
  goodEntries: number;
  /** The entries on either side of the writer's own first break, in its stream if it has one. */
  aroundBreak: ChainLink[];
}

/** Joins neighbours of one state that are too close to tell apart. */
function thin(marks: Lane['marks']): Lane['marks'] {
  const step = ((marks.at(-1)?.end ?? 0) - (marks[0]?.start ?? 0)) / MARKS_PER_LANE;
  const kept: Lane['marks'] = [];
  for (const mark of marks) {
    const last = kept.at(-1);
    if (last?.state === mark.state && mark.start - last.end <= step)
      last.end = Math.max(last.end, mark.end);
    else kept.push(mark);
  }
  return kept;
}

export async function outlineWriter(source: Source, check: WriterCheck): Promise<WriterOutline> {
  const {
    goodEntries,
    report: { writer, first_break: broken },
  } = check;
  const lanes = new Map<string, Lane>();
  const aroundBreak: ChainLink[] = [];
  let entries = 0;
  for await (const { entry, index, verified } of entriesOf(source, check)) {
    const { stream, seq, kind, chain, span } = entry;
    const lane = lanes.get(stream) ?? { writer, stream, bytes: 0, marks: [] };
    lanes.set(stream, lane);
    lane.marks.push({
      state: verified ? kind : 'unverified',
      start: span.start.wall,
      end: span.end.wall,
    });
    if (kind === 'chunk') lane.bytes += Number(entry.size);
    entries += 1;
    if (!broken || (broken.stream ?? stream) !== stream) continue;
    if (verified && aroundBreak.length === NEIGHBOURS) aroundBreak.shift();
    if (aroundBreak.length > 2 * NEIGHBOURS) continue;
    const failed = index === goodEntries && broken.seq !== null ? 'broken' : 'unverified';
    aroundBreak.push({
      label: `${stream}#${seq}`,
      chain,
      wall: span.start.wall,
      state: verified ? 'good' : failed,
    });
  }
  const thinned = [...lanes.values()].map((lane) => ({ ...lane, marks: thin(lane.marks) }));
  thinned.sort((left, right) => left.stream.localeCompare(right.stream));
  return { writer, lanes: thinned, entries, goodEntries, aroundBreak };
}
