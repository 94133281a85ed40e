import type { Channel, TerminalSize } from '../channel/channel.ts';
import { exec } from '../channel/operations.ts';
import { Terminals } from '../channel/terminals.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import type { Reporter } from '../runtime/workplace.ts';

/** A range that is up and recorded, and what people and programs may do in it. */
export class HeldRange {
  readonly range: LiveRange;
  readonly recorder: Recorder;
  readonly terminals: Terminals;
  /** Held up for its author to inspect, rather than for a player. */
  readonly #isKept: boolean;

  constructor(reporter: Reporter, range: LiveRange, recorder: Recorder, isKept: boolean) {
    this.#isKept = isKept;
    this.range = range;
    this.recorder = recorder;
    this.terminals = new Terminals(reporter, recorder);
  }

  channel(guest: string): Channel {
    return this.range.guest(guest).channel;
  }

  /** By default on the foothold, where a player's shell is `agent`'s if there is such a user. */
  async openTerminal(
    options: TerminalSize & { guest?: string; user?: string; session?: string },
  ): Promise<string> {
    const foothold = this.range.plan.foothold.guest;
    const { guest = foothold, session = guest, cols, rows } = options;
    const channel = this.channel(guest);
    const hasAgent = async (): Promise<boolean> =>
      (await exec(channel, channel.script('id agent'))).rc === 0;
    const isPlayers = guest === foothold && !this.#isKept;
    const user = options.user ?? (isPlayers && (await hasAgent()) ? 'agent' : undefined);
    return this.terminals.open(channel, session, { user, cols, rows });
  }
}
