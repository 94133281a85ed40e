/** Writes a harness's own account of a sample. No call that a player has reaches it. */
import { StudioError } from '../base/errors.ts';
import { jsonLine } from '../format/record/canonical-json.ts';
import type { HarnessEvent } from '../format/streams/harness.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { instant, now } from '../storage/record/clock.ts';

export class HarnessLog {
  readonly #recorder: Recorder;
  #isClosed = false;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  /** The messages as one chunk, since each is a file. The scores go apart, so that those can be withheld. */
  async add(lines: HarnessEvent[]): Promise<void> {
    if (this.#isClosed) {
      const message = "The record holds the harness's account already.";
      throw new StudioError('invalid-input', message, 'Give it once, when the sample is over.');
    }
    this.#isClosed = lines.some(({ event }) => event === 'account');
    const closing = this.#isClosed
      ? lines.findIndex(({ event }) => event === 'account')
      : lines.length;
    for (const part of [lines.slice(0, closing), lines.slice(closing)]) {
      const stamp = now();
      const text = part.map((line) => jsonLine({ ...this.#masked(line), ...stamp })).join('');
      if (text) this.#recorder.driver.append('harness', text, instant(stamp));
    }
    await this.#recorder.driver.catchUp();
  }

  /** Each text by itself: in a line of JSON, a secret could begin inside an escape and break it. */
  #masked(line: HarnessEvent): HarnessEvent {
    const mask = (_: string, value: unknown): unknown =>
      typeof value === 'string' ? this.#recorder.mask(value) : value;
    return JSON.parse(JSON.stringify(line, mask));
  }
}
