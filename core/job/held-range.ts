import { join, resolve } from 'node:path';
import type { Channel, TerminalSize } from '../channel/channel.ts';
import { exec } from '../channel/operations.ts';
import { Terminals } from '../channel/terminals.ts';
import { folderSink } from '../evidence/folder-sink.ts';
import type { Sink } from '../evidence/sink.ts';
import { statePath } from '../folders.ts';
import type { HeldLease } from '../runtime/lease.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import type { Reporter } from '../runtime/workplace.ts';
import { setting } from '../settings.ts';

export function recordsFolder(): string {
  return resolve(setting('EVIDENCE_SINK') ?? statePath('records'));
}

/** Where a run's record goes. Once a sweep has taken the lease it seals the record, and we stop. */
export function recordSink(runId: string, lease: HeldLease): Sink {
  const sink = folderSink(join(recordsFolder(), runId));
  return {
    location: sink.location,
    put: async (key, bytes) => {
      if (key.startsWith('manifests/') && !(await lease.isHeld()))
        throw new Error('the lease was taken');
      return sink.put(key, bytes);
    },
  };
}

/** A range that is up and recorded, and what people and programs may do in it. */
export class HeldRange {
  readonly range: LiveRange;
  readonly recorder: Recorder;
  readonly terminals: Terminals;

  constructor(reporter: Reporter, range: LiveRange, recorder: Recorder) {
    this.range = range;
    this.recorder = recorder;
    this.terminals = new Terminals(reporter, recorder);
  }

  channel(guest: string): Channel {
    return this.range.guest(guest).channel;
  }

  /** By default on the foothold, where the shell is `agent`'s if there is such a user. */
  async openTerminal(
    options: TerminalSize & { guest?: string; user?: string; session?: string },
  ): Promise<string> {
    const foothold = this.range.plan.foothold.guest;
    const { guest = foothold, session = guest, cols, rows } = options;
    const channel = this.channel(guest);
    const hasAgent = async (): Promise<boolean> =>
      (await exec(channel, channel.script('id agent'))).rc === 0;
    const user = options.user ?? (guest === foothold && (await hasAgent()) ? 'agent' : undefined);
    return this.terminals.open(channel, session, { user, cols, rows });
  }
}
