import { StringDecoder } from 'node:string_decoder';
import { RECORDED_OUTPUT_CHARACTERS } from '../format/streams/player.ts';

/** One stream of one command, as it is recorded: capped, and with secrets masked. */
export class RecordedOutput {
  text = '';
  truncated = false;
  readonly #decoder = new StringDecoder('utf8');
  readonly #mask: (text: string) => string;
  readonly #show: (text: string) => void;
  #unfinished = '';

  constructor(mask: (text: string) => string, show: (text: string) => void) {
    this.#mask = mask;
    this.#show = show;
  }

  /** Whole lines only, so that a secret split between two reads is still masked. */
  add(bytes: Buffer): void {
    if (this.truncated) return;
    const text = this.#unfinished + this.#decoder.write(bytes);
    const isOverCap = this.text.length + text.length > 2 * RECORDED_OUTPUT_CHARACTERS;
    const end = isOverCap ? text.length : text.lastIndexOf('\n') + 1;
    this.#unfinished = text.slice(end);
    this.#keep(text.slice(0, end));
  }

  end(): void {
    if (!this.truncated) this.#keep(this.#unfinished + this.#decoder.end());
    if (this.truncated) this.#show('\n[The rest was not recorded.]\n');
    else if (this.text && !this.text.endsWith('\n')) this.#show('\n');
  }

  #keep(raw: string): void {
    const masked = this.#mask(raw);
    const kept = masked.slice(0, RECORDED_OUTPUT_CHARACTERS - this.text.length);
    this.truncated = kept.length < masked.length;
    this.text += kept;
    if (kept) this.#show(kept);
  }
}
