import { Emulator } from '../../core/analysis/terminal/emulator.ts';
import { screenOf } from '../../core/analysis/terminal/screen.ts';
import { Track } from '../../core/analysis/terminal/track.ts';
import { Transcriber } from '../../core/analysis/terminal/transcript.ts';
import type { TerminalSize } from '../../core/runtime/channel/channel.ts';
import { excerpt } from '../output/excerpt.ts';

const UNREAD_CHARACTERS = 2 ** 18;
const PARTIAL_LINE_CHARACTERS = 4096;
const BRACKETED_PASTE = 2004;
const PROMPT_END = /[$#%>❯] $/;
/** A shell that does not announce its prompt is believed once it has been silent for this long. */
const QUIET_MS = 400;
const ANNOUNCED_QUIET_MS = 60;
/** Bash announces its prompt and then draws it, unless it is empty. */
const UNDRAWN_QUIET_MS = 2000;

/** What a terminal shows, and what of it the agent has not read yet. */
export class TerminalView {
  readonly #size: TerminalSize;
  readonly #emulator: Emulator;
  /** The line that was unfinished at the last read. Later output may edit it. */
  #partial = '';
  #unread = '';
  #hasDropped = false;
  #lastOutput = 0;
  #answers = '';
  #lineFeeds = 0;
  #announcements = 0;

  constructor(size: TerminalSize) {
    this.#size = size;
    this.#emulator = new Emulator(size);
    this.#emulator.terminal.onData((answer) => {
      this.#answers += answer;
    });
    this.#emulator.terminal.onLineFeed(() => {
      this.#lineFeeds += 1;
    });
    this.#emulator.terminal.parser.registerCsiHandler({ prefix: '?', final: 'h' }, (modes) => {
      if (modes.includes(BRACKETED_PASTE)) this.#announcements += 1;
      return false;
    });
  }

  /** Gives the terminal's answers to what the text asked it, such as where its cursor is. */
  show(text: string): string {
    this.#answers = '';
    this.#emulator.apply(text);
    this.#lastOutput = performance.now();
    this.#unread += text;
    this.#hasDropped ||= this.#unread.length > UNREAD_CHARACTERS;
    this.#unread = this.#unread.slice(-UNREAD_CHARACTERS);
    return this.#answers;
  }

  /** A test for a prompt after this one: until the shell takes a line, the old one still shows. */
  nextPrompt(): () => boolean {
    const [lineFeeds, announcements] = [this.#lineFeeds, this.#announcements];
    return () => {
      const { bracketedPasteMode } = this.#emulator.terminal.modes;
      const isNew = !bracketedPasteMode || this.#announcements > announcements;
      return isNew && this.#lineFeeds > lineFeeds && this.isAtPrompt;
    };
  }

  get applicationCursor(): boolean {
    return this.#emulator.terminal.modes.applicationCursorKeysMode;
  }

  /**
   * Bash, zsh and fish turn bracketed paste on for as long as they read a line, also at the far
   * end of ssh. Reading that leaves the record free of any marker that the agent did not type.
   */
  get isAtPrompt(): boolean {
    const { buffer, modes } = this.#emulator.terminal;
    const { type, baseY, cursorX, cursorY } = buffer.active;
    const silence = performance.now() - this.#lastOutput;
    if (type === 'alternate') return false;
    if (modes.bracketedPasteMode)
      return silence >= (cursorX > 0 ? ANNOUNCED_QUIET_MS : UNDRAWN_QUIET_MS);
    const line = buffer.active.getLine(baseY + cursorY)?.translateToString(false, 0, cursorX);
    return silence >= QUIET_MS && PROMPT_END.test(line ?? '');
  }

  /** The output since the last read. With none, or under a full-screen program, the screen. */
  read(): string {
    const [unread, hasDropped] = [this.#unread, this.#hasDropped];
    const raw = (hasDropped ? '' : this.#partial) + unread;
    this.#partial = raw.slice(raw.lastIndexOf('\n') + 1).slice(-PARTIAL_LINE_CHARACTERS);
    [this.#unread, this.#hasDropped] = ['', false];
    const isFullScreen = this.#emulator.terminal.buffer.active.type === 'alternate';
    if (unread === '' || isFullScreen) return `[screen]\n${screenOf(this.#emulator).text}`;
    return `${hasDropped ? '[earlier output left out]\n' : ''}${excerpt(this.#plain(raw))}`;
  }

  #plain(raw: string): string {
    const track = new Track(this.#size);
    track.add(0, raw);
    const lines: string[] = [];
    const transcriber = new Transcriber(track, ({ text, ending }) => {
      if (ending !== 'overwritten') lines.push(text);
    });
    transcriber.readUntil(1);
    transcriber.finish();
    return lines.join('\n');
  }
}
