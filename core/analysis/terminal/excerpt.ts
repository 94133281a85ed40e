/** A range of a track, as a cast or as text. */

import type { TimeRange } from '../series.ts';
import { countBefore, countUntil } from '../series.ts';
import { Player } from './player.ts';
import type { Track } from './track.ts';
import { Transcriber } from './transcript.ts';
import type { Screen } from './types.ts';

const line = (value: unknown): string => `${JSON.stringify(value)}\n`;

/** Draws a screen on an empty terminal of its size. */
function redraw({ styled, cursor }: Screen): string {
  if (!cursor) return `${styled}\x1b[?25l`;
  return `${styled}${cursor.up > 0 ? `\x1b[${cursor.up}A` : ''}\x1b[${cursor.column + 1}G`;
}

interface CastDetails {
  title: string;
  dated: boolean;
  markers: { wall: number; text: string }[];
}

/** Asciicast v2, which every player reads. It opens on the screen as it was when the range began. */
export async function* castOf(
  track: Track,
  { from, to }: TimeRange,
  { title, dated, markers }: CastDetails,
): AsyncGenerator<string, void> {
  const first = countBefore(track.times, from);
  const before = await new Player(track).screenAt(first > 0 ? track.times.get(first - 1) : -1);
  // The header's date is in whole seconds, and the events must still line up with packets.
  const origin = dated ? Math.floor(from) : from;
  const since = (wall: number): number => Number((wall - origin).toFixed(6));
  yield line({
    version: 2,
    width: before.cols,
    height: before.rows,
    timestamp: dated ? origin : undefined,
    title,
  });
  if (before.styled !== '') yield line([0, 'o', redraw(before)]);
  const waiting = markers.filter(({ wall }) => wall >= from && wall <= to);
  const markersUntil = (wall: number): string =>
    waiting
      .splice(0, waiting.findLastIndex((marker) => marker.wall < wall) + 1)
      .map((marker) => line([since(marker.wall), 'm', marker.text]))
      .join('');
  for (let place = first, end = countUntil(track.times, to); place < end; place += 1) {
    const [wall, event] = [track.times.get(place), track.events.get(place)];
    const body = typeof event === 'string' ? ['o', event] : ['r', `${event.cols}x${event.rows}`];
    yield markersUntil(wall) + line([since(wall), ...body]);
  }
  yield markersUntil(Number.POSITIVE_INFINITY);
}

/** The lines that were finished in the range, and the one that was open at its end. */
export function* textOf(track: Track, { from, to }: TimeRange): Generator<string, void> {
  const lines: string[] = [];
  const transcriber = new Transcriber(track, ({ text, event, ending }) => {
    if (ending !== 'overwritten' && track.times.get(event) >= from) lines.push(`${text}\n`);
  });
  for (let count = 1, end = countUntil(track.times, to); count <= end; count += 1) {
    transcriber.readUntil(count);
    yield* lines.splice(0);
  }
  transcriber.finish();
  yield* lines;
}
