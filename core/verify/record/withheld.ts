/** What a record's sender withheld. It is checked as far as it can be, and counts as never seen. */
import { utf8 } from '../../base/lines.ts';
import { type Entry, type Span, WITHHELD_FILE } from '../../format/record/format.ts';
import { LIMITS } from '../../format/record/limits.ts';
import type { WithheldList } from '../../format/record/withheld.ts';
import { readWhole } from '../../format/source.ts';
import type { Evidence } from '../inputs.ts';
import type { Problem, Withheld } from '../report.ts';
import { divide, hole } from './coverage/intervals.ts';
import type { VerifiedStreams } from './verified-streams.ts';

export const WITHHELD = 'withheld';
/** These say which sample it is, and what it promised to observe. */
export const NEVER_WITHHELD = ['eval', 'coverage'];
/** The line of each of these streams that holds the score. It comes last, and must stay. */
export const SCORE_EVENTS = new Map([
  ['challenge', 'scored'],
  ['harness', 'account'],
]);

/** Stands where something was withheld, for all that reads the record. */
export type WithheldGap = Extract<Entry, { kind: 'gap' }> & { bytes: number };

export function withheldGap(
  { stream, seq, chain, span }: Pick<Entry, 'stream' | 'seq' | 'chain'> & { span: Span },
  dropped: number,
  bytes: number,
): WithheldGap {
  return { kind: 'gap', cause: WITHHELD, stream, seq, chain, span, dropped, bytes };
}

/** A list that cannot be read excuses nothing, and is a file that no hash covers. */
export async function readWithheld(record: Evidence): Promise<WithheldList | undefined> {
  if (!record.keys.includes(WITHHELD_FILE)) return undefined;
  const bytes = await readWhole(record.source, WITHHELD_FILE, LIMITS.manifestBytes);
  if (!bytes) return undefined;
  record.requireRoomToParse?.(bytes);
  return (await import('../../format/record/withheld.ts')).parseWithheld(utf8.decode(bytes));
}

/** A stream at a time, and then each file. */
export function describeWithheld(gaps: WithheldGap[], files: string[]): Withheld[] {
  const streams = new Map<string, WithheldGap[]>();
  for (const gap of gaps) if (!streams.get(gap.stream)?.push(gap)) streams.set(gap.stream, [gap]);
  const always = { start: Number.NEGATIVE_INFINITY, end: Number.POSITIVE_INFINITY };
  const ofStreams = [...streams].map(([name, own]): Withheld => {
    const holes = own.map(({ span }) => hole(span.start.wall, span.end.wall, WITHHELD));
    return {
      kind: 'stream',
      name,
      entries: own.reduce((sum, { dropped }) => sum + Number(dropped), 0),
      bytes: own.reduce((sum, { bytes }) => sum + bytes, 0),
      spans: divide(always, holes).uncovered.map(({ start, end }) => ({ start, end })),
    };
  });
  ofStreams.sort((left, right) => (left.name < right.name ? -1 : 1));
  return [...ofStreams, ...files.map((name): Withheld => ({ kind: 'file', name, spans: [] }))];
}

async function hidesScore(stream: string, streams: VerifiedStreams): Promise<boolean> {
  const event = SCORE_EVENTS.get(stream);
  if (event === undefined) return NEVER_WITHHELD.includes(stream);
  if (streams.entries('driver', stream).at(-1)?.kind !== 'chunk') return true;
  return (await streams.lines('driver', stream)).at(-1)?.event !== event;
}

/** Anyone can delete a chunk and list it, so only a signer's list is an excuse. */
export async function checkWithheld(
  withheld: Withheld[],
  streams: VerifiedStreams,
  { acceptsWithheld, shallow }: Evidence,
): Promise<Problem[]> {
  const key = WITHHELD_FILE;
  if (withheld.length > 0 && !acceptsWithheld)
    return [
      { kind: 'withheld-unsigned', key, detail: 'open the vault or sealed eval that it came in' },
    ];
  for (const { kind, name } of shallow ? [] : withheld) {
    if (kind === 'stream' && (await hidesScore(name, streams)))
      return [
        { kind: 'withheld-score', key, detail: `too much of the stream ${name} is withheld` },
      ];
  }
  return [];
}
