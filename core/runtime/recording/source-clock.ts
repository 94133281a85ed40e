import type { Stamp } from '../../format/record/format.ts';
import { now } from '../../storage/record/clock.ts';

/** Two machines' clocks run apart by less than this share of the time that passes. */
const MOST_DRIFT = 1e-4;

/** Turns a source's own times into ours, so that what reaches us late still has its true time. */
export class SourceClock {
  /** Our monotonic clock minus the source's, by the message that came quickest. */
  #offset = Number.POSITIVE_INFINITY;
  #latest = 0;

  /** For a message that has just arrived, and was made at `seconds` on the source's clock. */
  stampOf(seconds: number, notBefore = 0): Stamp {
    const arrival = now();
    const arrived = arrival.monotonic ?? 0;
    const drift = Math.max(0, seconds - this.#latest) * MOST_DRIFT;
    this.#offset = Math.min(this.#offset + drift, arrived - seconds);
    this.#latest = Math.max(this.#latest, seconds);
    const monotonic = Math.max(seconds + this.#offset, notBefore);
    return { wall: arrival.wall - (arrived - monotonic), monotonic };
  }
}
