/** What a window that attaches late is shown. The record has all of it. */
export const SCROLLBACK_LINES = 10_000;
/** The tallest screen, whose lines are not yet in a window's scrollback. */
const SCREEN_LINES = 1000;
/** For output with few line ends, such as a full-screen program's. */
export const SCROLLBACK_CHARACTERS = 2 ** 21;
const PIECE_CHARACTERS = 4096;

/** The end of a terminal's output, in pieces, so that adding to it never copies it all. */
export class Scrollback {
  readonly #pieces: { text: string; lines: number }[] = [];
  #lines = 0;
  #characters = 0;

  get text(): string {
    return this.#pieces.map(({ text }) => text).join('');
  }

  add(text: string): void {
    const lines = text.split('\n').length - 1;
    const last = this.#pieces.at(-1);
    if (last && last.text.length < PIECE_CHARACTERS) {
      last.text += text;
      last.lines += lines;
    } else this.#pieces.push({ text, lines });
    this.#lines += lines;
    this.#characters += text.length;
    this.trim(SCROLLBACK_CHARACTERS);
  }

  /** Drops the oldest pieces that no window would keep, or that make it longer than this. */
  trim(characters: number): void {
    for (let [first] = this.#pieces; first && this.#pieces.length > 1; [first] = this.#pieces) {
      const isNeeded = this.#lines - first.lines < SCROLLBACK_LINES + SCREEN_LINES;
      if (isNeeded && this.#characters <= characters) return;
      this.#pieces.shift();
      this.#lines -= first.lines;
      this.#characters -= first.text.length;
    }
  }
}
