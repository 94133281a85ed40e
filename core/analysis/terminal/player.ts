import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { countUntil } from '../series.ts';
import { Emulator, SCROLLBACK, type Snapshot } from './emulator.ts';
import { screenOf } from './screen.ts';
import type { Track } from './track.ts';
import type { Screen } from './types.ts';

/**
 * Snapshots lie further apart as output grows: a seek then replays at most this share of what
 * lies before it, and a long recording needs few more of them than a short one.
 */
const SHARE_REPLAYED = 1 / 64;
/** But no further than this, which plays in about 30 ms. */
const MOST_CHARACTERS_REPLAYED = 2 ** 20;
/** Nor closer than this many characters for each cell, which bounds their cost on a large screen. */
const CHARACTERS_PER_CELL = 3;
/** Beyond this every other snapshot goes. */
const MOST_BYTES_KEPT = 64 * 2 ** 20;
const CHARACTERS_BETWEEN_PAUSES = 2 ** 20;

interface Position {
  events: number;
  characters: number;
}

/** Gives a track's screen at any time. Snapshots are taken on the first way through. */
export class Player {
  readonly #track: Track;
  readonly #spacing: number | undefined;
  #snapshots: (Position & Snapshot)[];
  #thinning = 1;
  #emulator: Emulator;
  #at: Position = { events: 0, characters: 0 };
  readonly #inTurn = pLimit(1);

  /** `spacing` fixes the characters between snapshots. */
  constructor(track: Track, spacing?: number) {
    this.#track = track;
    this.#spacing = spacing;
    this.#emulator = new Emulator(track.size);
    this.#snapshots = [{ ...this.#at, bytes: 0, restore: () => new Emulator(track.size) }];
  }

  screenAt(wall: number): Promise<Screen> {
    return this.#inTurn(async () => {
      const count = countUntil(this.#track.times, wall);
      await this.#seek(count);
      return { ...screenOf(this.#emulator), citation: this.#track.citations[count - 1] };
    });
  }

  async #seek(count: number): Promise<void> {
    const nearest = this.#snapshots.findLast(({ events }) => events <= count);
    if (nearest && (count < this.#at.events || nearest.events > this.#at.events)) {
      this.#emulator.terminal.dispose();
      this.#emulator = nearest.restore();
      this.#at = { events: nearest.events, characters: nearest.characters };
    }
    const at = this.#at;
    for (let paused = at.characters; at.events < count; ) {
      const event = this.#track.events.get(at.events++);
      this.#emulator.apply(event);
      at.characters += typeof event === 'string' ? event.length : event.cols * event.rows;
      this.#snapshotIfDue();
      if (at.characters - paused < CHARACTERS_BETWEEN_PAUSES) continue;
      paused = at.characters;
      await setImmediate();
    }
  }

  #snapshotIfDue(): void {
    const { cols, rows } = this.#emulator.terminal;
    const cells = cols * (rows + SCROLLBACK);
    const last = this.#snapshots.at(-1)?.characters ?? 0;
    const share = Math.min(last * SHARE_REPLAYED, MOST_CHARACTERS_REPLAYED);
    const spacing = this.#spacing ?? Math.max(cells * CHARACTERS_PER_CELL, share);
    const snapshot =
      this.#at.characters - last >= spacing * this.#thinning && this.#emulator.snapshot();
    if (!snapshot) return;
    this.#snapshots.push({ ...this.#at, ...snapshot });
    if (this.#snapshots.reduce((total, one) => total + one.bytes, 0) <= MOST_BYTES_KEPT) return;
    this.#snapshots = this.#snapshots.filter((_, place) => place % 2 === 0);
    this.#thinning *= 2;
  }
}
