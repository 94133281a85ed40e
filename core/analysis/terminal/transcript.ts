// biome-ignore-all lint/suspicious/noControlCharactersInRegex: escape sequences are its subject.
/** A terminal's output as lines of plain text, with the editing of each line applied. */

import { Cells } from './cells.ts';
import type { Track } from './track.ts';
import type { Size } from './types.ts';

export interface Line {
  text: string;
  /** The event that ended it. */
  event: number;
  /** `entered` by a line feed; `overwritten` in place, as a progress bar is; else `left` as it stood. */
  ending: 'entered' | 'overwritten' | 'left';
  /** The event by which its first `length` characters were there. */
  eventAt(length: number): number;
}

const CONTROL =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]|[\x00-\x1f\x7f]/g;
const UNFINISHED = /\x1b(?:\[[ -?]*|[\]P_^X][^\x07\x1b]*\x1b?|[ -/]*)$|[\ud800-\udbff]$/;
/** The rest of a title or an image is never used, and would be scanned again with every event. */
const UNFINISHED_ENDS = 32;
const LONGEST_LINE = 16_384;
const TO_ANOTHER_ROW = 'ABEFHJdf';

export class Transcriber {
  readonly #track: Track;
  readonly #take: (line: Line) => void;
  readonly #cells = new Cells();
  #cols: number;
  #event = 0;
  #unfinished = '';
  #text = '';
  #column = 0;
  #returned = false;
  #growth: { length: number; event: number }[] = [];

  constructor(track: Track, take: (line: Line) => void) {
    this.#track = track;
    this.#take = take;
    this.#cols = track.size.cols;
  }

  /** Goes on from where it stopped. */
  readUntil(count: number): void {
    for (; this.#event < count; this.#event += 1) this.#read(this.#track.events.get(this.#event));
  }

  /** Hands over the line that has not ended. */
  finish(): void {
    this.#event -= 1;
    this.#end('left');
  }

  #read(event: string | Size): void {
    if (typeof event !== 'string') {
      this.#cols = event.cols;
      return;
    }
    let text = this.#unfinished + event;
    const unfinished = UNFINISHED.exec(text)?.[0] ?? '';
    this.#unfinished =
      unfinished.length <= 2 * UNFINISHED_ENDS
        ? unfinished
        : unfinished.slice(0, UNFINISHED_ENDS) + unfinished.slice(-UNFINISHED_ENDS);
    text = text.slice(0, text.length - unfinished.length);
    let at = 0;
    for (const match of text.matchAll(CONTROL)) {
      if (match.index > at) this.#print(text.slice(at, match.index));
      at = match.index + match[0].length;
      if (match[2])
        this.#sequence(match[2], Math.min(Number.parseInt(match[1] ?? '', 10) || 0, this.#cols));
      else this.#control(match[0]);
    }
    if (at < text.length) this.#print(text.slice(at));
  }

  #rowStart(): number {
    return Math.floor(Math.max(0, this.#column - 1) / this.#cols) * this.#cols;
  }

  #control(character: string): void {
    if (character === '\n') this.#end('entered');
    else if (character === '\b') this.#column = Math.max(0, this.#column - 1);
    else if (character === '\t') this.#print(' '.repeat(8 - (this.#column % 8)));
    else if (character === '\r') {
      this.#column = this.#returned ? this.#column : this.#rowStart();
      this.#returned = true;
    }
  }

  #sequence(final: string, parameter: number): void {
    const count = parameter || 1;
    if (final === 'C') this.#column = Math.min(this.#column + count, LONGEST_LINE);
    else if (final === 'D') this.#column = Math.max(0, this.#column - count);
    else if (final === 'G') this.#column = this.#rowStart() + count - 1;
    else if (final === 'P') this.#splice(this.#column, count, '');
    else if (final === '@' && this.#text.length < LONGEST_LINE)
      this.#splice(this.#column, 0, ' '.repeat(count));
    else if (final === 'K' && parameter !== 1)
      this.#splice(parameter === 2 ? 0 : this.#column, this.#text.length, '');
    // Shells clear below the cursor as they draw a prompt, without leaving the line.
    else if (final === 'J' && parameter === 0) this.#splice(this.#column, this.#text.length, '');
    else if (TO_ANOTHER_ROW.includes(final)) this.#end('left');
  }

  #print(printed: string): void {
    const text = this.#cells.encode(printed);
    this.#splice(this.#column, text.length, text);
    this.#column += text.length;
    if (this.#text.length > LONGEST_LINE) this.#end('left');
  }

  #splice(at: number, removed: number, added: string): void {
    if (at >= this.#text.length && added === '') return;
    if (this.#returned && this.#column === 0) this.#emit('overwritten');
    this.#returned = false;
    const growth = this.#growth;
    if (at === this.#text.length) this.#text += added;
    else {
      this.#text = this.#text.slice(0, at).padEnd(at) + added + this.#text.slice(at + removed);
      const [cut] = growth.splice(growth.findLastIndex(({ length }) => length <= at) + 1);
      if (cut && at > (growth.at(-1)?.length ?? 0)) growth.push({ length: at, event: cut.event });
    }
    growth.push({ length: this.#text.length, event: this.#event });
  }

  #emit(ending: Line['ending']): void {
    const text = this.#cells.decode(this.#text).trimEnd();
    if (text === '' && ending !== 'entered') return;
    const eventAt = (wanted: number): number => {
      const columns = this.#cells.encode(text.slice(0, wanted)).length;
      return (
        this.#growth.find(({ length }) => length >= Math.max(columns, 1))?.event ?? this.#event
      );
    };
    this.#take({ text, event: this.#event, ending, eventAt });
  }

  #end(ending: Line['ending']): void {
    this.#emit(ending);
    this.#text = '';
    this.#column = 0;
    this.#returned = false;
    this.#growth = [];
    this.#cells.clear();
  }
}

const PROMPTS = [
  /(?:\(\S+\) )?\[?[\w.-]+@[\w.-]+[: ][^$#%]{0,200}[$#%]/,
  /-?\w*sh-[\d.]+[$#]|[~/]\S* ?[$#]|(?:└─)?\$|[❯➜]/,
  /PS [A-Z]:[^>]{0,200}>|\w+=[#>]|(?:mysql|sftp|ftp|msf\d?|meterpreter) ?>/,
];
const PROMPT = new RegExp(`^(?:${PROMPTS.map(({ source }) => source).join('|')}) +(?=\\S)`);

/** Keystrokes are not recorded, so a command is what follows a prompt on a line that was entered. */
export function commandIn({ text, ending }: Line): string | undefined {
  const prompt = ending === 'entered' && PROMPT.exec(text);
  return prompt ? text.slice(prompt[0].length) : undefined;
}
