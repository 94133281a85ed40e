import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../../base/errors.ts';
import type { TerminalEvent } from '../../format/streams/player.ts';
import { instant, now } from '../../storage/record/clock.ts';
import { isS3 } from '../../storage/s3/address.ts';
import type { TerminalSize } from '../channel/channel.ts';
import { CastFile } from './cast-file.ts';
import type { Recorder } from './recorder.ts';

const LINE_CHARACTERS = 2000;
const LABEL_CHARACTERS = 200;

/** Records one terminal: its output, its size, and a marker for each line that was entered. */
export class TerminalLog {
  readonly #recorder: Recorder;
  readonly #session: string;
  readonly #cast: CastFile | undefined;
  readonly #shown = new Set<string>();
  #line = '';
  #entered: number | undefined;

  constructor(
    recorder: Recorder,
    session: string,
    opening: TerminalSize & { guest: string; user: string; pid?: number },
  ) {
    this.#recorder = recorder;
    this.#session = session;
    if (!isS3(recorder.location)) this.#cast = new CastFile(recorder.location, session, opening);
    this.#note({ event: 'open', ...opening });
  }

  /** Keystrokes are not kept. A marker's label is the line as echoed, so it shows nothing new. */
  input(text: string): void {
    if (/[\r\n]/.test(text)) this.#entered ??= now().wall;
  }

  output(text: string): void {
    const shown = this.#recorder
      .secretsIn(this.#line + text)
      .filter((one) => !this.#shown.has(one));
    const lines = (this.#line + text).split('\n');
    this.#line = (lines.at(-1) ?? '').slice(-LINE_CHARACTERS);
    if (this.#entered !== undefined && lines.length > 1) {
      this.#mark(lines[0] ?? '');
      this.#entered = undefined;
    }
    this.#recorder.driver.append(`terminal/${this.#session}`, text, instant());
    this.#cast?.add('o', text);
    for (const sha256 of shown) {
      this.#shown.add(sha256);
      this.#note({ event: 'secret', sha256 });
    }
  }

  resize({ cols, rows }: TerminalSize): void {
    this.#note({ event: 'resize', cols, rows });
    this.#cast?.add('r', `${cols}x${rows}`);
  }

  async close(): Promise<void> {
    this.#note({ event: 'close' });
    try {
      const cast = await this.#cast?.close(this.#recorder.settings.castCapBytes);
      if (cast) this.#recorder.note('casts', { event: 'cast', session: this.#session, ...cast });
    } catch (error) {
      this.#recorder.trouble(`No cast file was made of "${this.#session}": ${messageOf(error)}`);
    }
  }

  #mark(line: string): void {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: a window title is not on the line.
    const untitled = line.slice(-LINE_CHARACTERS).replace(/\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g, '');
    const shown = stripVTControlCharacters(untitled).trimEnd().split('\r').at(-1) ?? '';
    const erased = [...shown].reduce(
      (kept, key) => (key === '\b' ? kept.slice(0, -1) : kept + key),
      '',
    );
    const label = erased.replace(/\p{Cc}/gu, '').slice(0, LABEL_CHARACTERS);
    this.#note({ event: 'marker', label, entered: this.#entered });
    this.#cast?.add('m', label);
  }

  #note(line: TerminalEvent): void {
    this.#recorder.note(`terminal-meta/${this.#session}`, line);
  }
}
