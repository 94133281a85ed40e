import { randomBytes } from 'node:crypto';
import type { OutputSink } from './channel.ts';
import { STATUS_DIGITS } from './command-scripts.ts';
import { MarkedStream } from './marked-stream.ts';

/** The two streams of a command that ends each with a marker and digits, since they may stay open. */
export class MarkedOutput {
  readonly marker = `\x1e${randomBytes(16).toString('hex')}`;
  readonly stdout = new MarkedStream(this.marker, STATUS_DIGITS);
  readonly stderr = new MarkedStream(this.marker, STATUS_DIGITS);

  get isWhole(): boolean {
    return Boolean(this.stdout.trailer && this.stderr.trailer);
  }

  /** What follows a marker is a background program's, and is dropped. */
  pass(name: 'stdout' | 'stderr', bytes: Buffer, to: OutputSink): ReturnType<OutputSink> {
    return this[name].trailer ? undefined : to(name, this[name].push(bytes));
  }

  /** For streams that have ended with no marker. */
  async passRest(to: OutputSink): Promise<void> {
    await Promise.all([to('stdout', this.stdout.rest()), to('stderr', this.stderr.rest())]);
  }
}
