import { setImmediate } from 'node:timers/promises';
import type { Citation } from '../citation.ts';
import type { Track } from './track.ts';
import { Transcriber } from './transcript.ts';

export interface Hit {
  wall: number;
  text: string;
  citation?: Citation;
  /** It was typed, whether or not it was shown. */
  isInput?: true;
}

const EVENTS_BETWEEN_PAUSES = 2000;
const CONTEXT = 200;

/** Where a match ends in a line, ignoring case, and the part of the line around it. */
export function findIn(
  line: string,
  wanted: string,
  context = CONTEXT,
): { end: number; text: string } | undefined {
  const at = line.toLowerCase().indexOf(wanted.toLowerCase());
  if (at < 0) return undefined;
  const end = at + wanted.length;
  return { end, text: line.slice(Math.max(0, at - context), end + context) };
}

/** A hit for each line that holds the text, at the moment when all of the text was on the screen. */
export async function* searchTrack(track: Track, wanted: string): AsyncGenerator<Hit, void> {
  const hits: Hit[] = [];
  let isRedrawn = false;
  const transcriber = new Transcriber(track, ({ text, ending, eventAt }) => {
    const found = findIn(text, wanted);
    if (found && !isRedrawn) {
      const event = eventAt(found.end);
      hits.push({
        wall: track.times.get(event),
        text: found.text,
        citation: track.citations[event],
      });
    }
    isRedrawn = found !== undefined && ending === 'overwritten';
  });
  for (let count = 0; count < track.events.length; ) {
    count = Math.min(count + EVENTS_BETWEEN_PAUSES, track.events.length);
    transcriber.readUntil(count);
    yield* hits.splice(0);
    await setImmediate();
  }
  transcriber.finish();
  yield* hits;
  for await (const hit of track.input ? searchTrack(track.input, wanted) : [])
    yield { ...hit, isInput: true };
}
