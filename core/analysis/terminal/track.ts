/**
 * A terminal's past. A `Track` holds its events, from `cast-reader` or a record. `player` runs them
 * through the `emulator` to give the screen at any time, and `transcript` finds the commands typed.
 */
import type { Citation } from '../citation.ts';
import { FloatColumn } from '../column.ts';
import { LIMITS } from '../limits.ts';
import { PackedEvents } from './packed-events.ts';
import type { Size } from './types.ts';

export const USUAL_SIZE: Size = { cols: 80, rows: 24 };

/** Undefined unless both are counts. A size beyond the limit is brought down to it. */
export function sizeOf(cols: unknown, rows: unknown): Size | undefined {
  const isCount = (side: unknown): side is number => Number.isInteger(side) && Number(side) > 0;
  if (!isCount(cols) || !isCount(rows)) return undefined;
  return { cols: Math.min(cols, LIMITS.terminalSide), rows: Math.min(rows, LIMITS.terminalSide) };
}

/** All that changes one terminal's screen, in order: output, and changes of size. */
export class Track {
  readonly times = new FloatColumn();
  readonly events = new PackedEvents();
  readonly citations: (Citation | undefined)[] = [];
  /** What was typed, which only some casts hold. */
  input: Track | undefined;
  readonly size: Size;
  isFull = false;
  #characters = 0;

  constructor(size: Size = USUAL_SIZE) {
    this.size = size;
  }

  add(wall: number, event: string | Size, citation?: Citation): void {
    const count = this.events.length;
    if (typeof event === 'string') this.#characters += event.length;
    this.isFull ||=
      this.#characters > LIMITS.terminalCharacters ||
      this.events.packedBytes > LIMITS.terminalPackedBytes ||
      count >= LIMITS.terminalEvents;
    if (this.isFull) return;
    // Output must keep its order even if the clock was set back.
    this.times.push(count > 0 ? Math.max(wall, this.times.get(count - 1)) : wall);
    this.events.push(event);
    if (citation) this.citations[count] = citation;
  }
}
