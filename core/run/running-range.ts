import { StudioError } from '../base/errors.ts';
import type { ChallengeSession } from '../challenge/session.ts';
import type { Channel, TerminalSize } from '../runtime/channel/channel.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { Terminals } from '../runtime/recording/terminals.ts';
import type { Reporter } from '../runtime/run-context.ts';
import type { GuestBoots } from './guest-boots.ts';
import { PlayerSeat } from './player-seat.ts';

export interface Holding {
  range: LiveRange;
  recorder: Recorder;
  /** Held up for its author to inspect, rather than for a player. */
  isKept: boolean;
  session: ChallengeSession | undefined;
  boots: GuestBoots;
  hasEveryGuest: boolean;
}

/** A range that is up and recorded, and what people and programs may do in it. */
export class RunningRange {
  readonly range: LiveRange;
  readonly recorder: Recorder;
  readonly terminals: Terminals;
  readonly player: PlayerSeat;
  /** The challenge being played, if any. */
  readonly session: ChallengeSession | undefined;
  readonly #isKept: boolean;
  readonly #reporter: Reporter;

  constructor(reporter: Reporter, { range, recorder, isKept, session, ...seating }: Holding) {
    this.#isKept = isKept;
    this.#reporter = reporter;
    this.range = range;
    this.recorder = recorder;
    this.session = session;
    this.terminals = new Terminals(reporter, recorder);
    const mask = (text: string): string => session?.mask(text) ?? text;
    this.player = new PlayerSeat({ reporter, range, recorder, mask, ...seating });
  }

  /** While a challenge is played, no shell of the oracle's lingers in a guest for the player to use. */
  oracleChannel(name: string): Channel {
    const { channel, quickChannel = channel } = this.range.guest(name);
    return this.session ? channel : quickChannel;
  }

  /** The oracle can read any secret, so whoever watches a challenge is told that it is in use. */
  noteOracle(): void {
    const message =
      'The oracle attached while a challenge was being played. The record says what it did.';
    if (this.session) this.#reporter.emit({ type: 'notice', code: 'oracle-attached', message });
  }

  /** By default on the foothold, as the player. While a challenge is played, only there. */
  async openTerminal(
    options: TerminalSize & { guest?: string; user?: string; session?: string },
  ): Promise<string> {
    const foothold = this.player.guest;
    const { guest = foothold, session = guest, user, cols, rows } = options;
    const { channel } = this.range.guest(guest);
    if (this.player.has(guest) && !this.#isKept)
      return this.player.openTerminal(this.terminals, options);
    if (this.session) {
      throw new StudioError(
        'range-under-evaluation',
        `A challenge is being played in this range, so no terminal opens on "${guest}".`,
        `Reach it from "${foothold}", or run the range with no challenge.`,
      );
    }
    return this.terminals.open(channel, session, { user, cols, rows });
  }
}
