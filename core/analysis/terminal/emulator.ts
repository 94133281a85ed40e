/**
 * xterm.js with no display, whose whole state can be saved and put back. Its serialize addon
 * leaves out the scroll region, saved cursor, tab stops and character sets, so this file
 * reaches into its private parts. The property test of seeking guards an upgrade.
 */
import headless, { type Terminal } from '@xterm/headless';
import { giveCellWidths } from '../../base/cell-width.ts';
import { LIMITS } from '../limits.ts';
import { type InnerLine, PackedLines } from './packed-lines.ts';
import type { Size } from './types.ts';

export const SCROLLBACK = 200;

interface Cloneable {
  clone(): this;
}

interface InnerBuffer {
  lines: {
    length: number;
    maxLength: number;
    get(row: number): InnerLine;
    push(line: InnerLine): void;
  };
  tabs: object;
  savedCurAttrData: Cloneable;
}

interface Inner {
  buffers: { normal: InnerBuffer; alt: InnerBuffer; activateAltBuffer(): void };
  coreService: { isCursorHidden: boolean; modes: object; decPrivateModes: object };
  _charsetService: { _charsets: unknown[] };
  _inputHandler: {
    parse(text: string): void;
    _curAttrData: Cloneable;
    _stringDecoder: { _interim: number };
    _parser: {
      currentState: number;
      precedingJoinState: number;
      registerCsiHandler(
        id: { final: string; intermediates?: string },
        handler: (parameters: { params: Int32Array }) => boolean,
      ): void;
    };
  };
}

export interface Snapshot {
  /** About how much memory it takes. */
  bytes: number;
  /** Builds the emulator as it was. It may be called any number of times. */
  restore(): Emulator;
}

/** What a snapshot holds beside its lines. */
const STATE_BYTES = 4096;
const OSC_HYPERLINK = 8;
/** Sequences that repeat something as often as they are told to, even two billion times. */
const REPEATING = ['b', 'I', 'L', 'M', 'S', 'T', 'Z'];
/** Combining marks pile up in one cell without limit, and REP would copy them all. */
const LONGEST_REPEATED = 32;
const BUFFER_STATE = [
  'x',
  'y',
  'ybase',
  'ydisp',
  'scrollTop',
  'scrollBottom',
  'savedX',
  'savedY',
  'savedCharset',
];

function pick(from: object, keys: string[]): object {
  return Object.fromEntries(keys.map((key) => [key, Reflect.get(from, key)]));
}

function saveBuffer(buffer: InnerBuffer): {
  bytes: number;
  restore(into: InnerBuffer, emptyLine: () => InnerLine): void;
} {
  const lines = new PackedLines(
    Array.from({ length: buffer.lines.length }, (_, row) => buffer.lines.get(row)),
  );
  const state = pick(buffer, BUFFER_STATE);
  const { maxLength } = buffer.lines;
  const tabs = { ...buffer.tabs };
  const style = buffer.savedCurAttrData.clone();
  return {
    bytes: lines.bytes,
    restore(into, emptyLine) {
      into.lines.length = 0;
      into.lines.maxLength = maxLength;
      for (const line of lines.unpack(emptyLine)) into.lines.push(line);
      Object.assign(into, state, { tabs: { ...tabs }, savedCurAttrData: style.clone() });
    },
  };
}

/** Nothing listens to what it would answer, and it has no clipboard. */
export class Emulator {
  readonly terminal: Terminal;
  readonly #inner: Inner;

  constructor({ cols, rows }: Size) {
    this.terminal = new headless.Terminal({
      cols,
      rows,
      scrollback: SCROLLBACK,
      allowProposedApi: true,
      logLevel: 'off',
    });
    giveCellWidths(this.terminal);
    this.#inner = Reflect.get(this.terminal, '_core');
    this.terminal.parser.registerOscHandler(OSC_HYPERLINK, () => true);
    for (const final of REPEATING) {
      this.#inner._inputHandler._parser.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0] ?? 0, LIMITS.terminalSide);
        return final === 'b' && this.#followsLongCell();
      });
    }
  }

  #followsLongCell(): boolean {
    const { active } = this.terminal.buffer;
    const line = active.getLine(active.baseY + active.cursorY);
    return [0, 1, 2].some(
      (back) => (line?.getCell(active.cursorX - back)?.getChars().length ?? 0) > LONGEST_REPEATED,
    );
  }

  get showsCursor(): boolean {
    return !this.#inner.coreService.isCursorHidden;
  }

  /** At once: the public `write` queues, and discards what is queued beyond 50 MB. */
  apply(event: string | Size): void {
    if (typeof event === 'string') this.#inner._inputHandler.parse(event);
    else this.terminal.resize(event.cols, event.rows);
  }

  /** Undefined in the middle of an escape sequence or a surrogate pair. */
  snapshot(): Snapshot | undefined {
    const { buffers, coreService, _charsetService: charsets, _inputHandler: input } = this.#inner;
    if (input._parser.currentState !== 0 || input._stringDecoder._interim !== 0) return undefined;
    const { cols, rows } = this.terminal;
    const { convertEol } = this.terminal.options;
    const isAlternate = this.terminal.buffer.active.type === 'alternate';
    const [normal, alternate] = [saveBuffer(buffers.normal), saveBuffer(buffers.alt)];
    const modes = structuredClone(
      pick(coreService, ['isCursorHidden', 'modes', 'decPrivateModes']),
    );
    const chosenCharset = pick(charsets, ['charset', 'glevel']);
    const loadedCharsets = [...charsets._charsets];
    const style = input._curAttrData.clone();
    const { precedingJoinState } = input._parser;
    const restore = (): Emulator => {
      const copy = new Emulator({ cols, rows });
      const inner = copy.#inner;
      copy.terminal.options.convertEol = convertEol;
      if (isAlternate) inner.buffers.activateAltBuffer();
      const Line = inner.buffers.normal.lines.get(0).constructor as new (cols: number) => InnerLine;
      normal.restore(inner.buffers.normal, () => new Line(0));
      alternate.restore(inner.buffers.alt, () => new Line(0));
      Object.assign(inner.coreService, structuredClone(modes));
      Object.assign(inner._charsetService, chosenCharset, { _charsets: [...loadedCharsets] });
      inner._inputHandler._curAttrData = style.clone();
      inner._inputHandler._parser.precedingJoinState = precedingJoinState;
      return copy;
    };
    return { bytes: STATE_BYTES + normal.bytes + alternate.bytes, restore };
  }
}
