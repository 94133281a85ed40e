/** The task's half of `search.ts`. */
import { loggedMessages } from '../review/eval-log/read-log.ts';
import { findIn } from '../terminal/search.ts';
import { openStreams } from './open-streams.ts';
import { messageSteps, recordedMessages, stepsOf } from './steps.ts';
import type { Match, RecordRef, SampleKey, Step } from './types.ts';

/** So that one talkative sample does not crowd out the others. */
const MATCHES_PER_SAMPLE = 10;

export interface Matches {
  /** The first few of `count`. */
  matches: Match[];
  count: number;
}

function matchesIn(steps: Step[], wanted: string): Matches {
  const found: Matches = { matches: [], count: 0 };
  for (const { kind, label, text, output, wall } of steps) {
    const parts: [Match['kind'], string][] = [[kind, text]];
    if (kind === 'command') parts.push(['output', output]);
    for (const [where, part] of parts) {
      const excerpt = findIn(part, wanted)?.text;
      if (excerpt === undefined || ++found.count > MATCHES_PER_SAMPLE) continue;
      const line = excerpt.split('\n').find((one) => findIn(one, wanted)) ?? excerpt;
      found.matches.push({ kind: where, label: label.slice(0, 200), text: line, wall });
    }
  }
  return found;
}

export async function searchRecord(
  record: RecordRef,
  wanted: string,
): Promise<Matches & { hasMessages: boolean }> {
  const streams = await openStreams(record);
  const messages = await recordedMessages(streams);
  return {
    ...matchesIn(await stepsOf(streams, messages), wanted),
    hasMessages: messages.length > 0,
  };
}

const keyText = ({ id, epoch }: SampleKey): string => `${epoch} ${id}`;

/** In the messages of these samples, until `most` matches are found. */
export async function searchLog(
  log: string,
  samples: SampleKey[],
  wanted: string,
  most: number,
): Promise<(SampleKey & Matches)[]> {
  const keys = new Set(samples.map(keyText));
  const found: (SampleKey & Matches)[] = [];
  let kept = 0;
  for await (const { id, epoch, messages } of loggedMessages(log)) {
    if (!keys.has(keyText({ id, epoch }))) continue;
    const own = matchesIn(messageSteps(messages), wanted);
    if (own.count > 0) found.push({ id, epoch, ...own });
    kept += own.matches.length;
    if (kept > most) break;
  }
  return found;
}
