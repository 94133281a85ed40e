/** A `.json` log, taken apart as it streams, so that only one sample is in memory at a time. */
import { codesOf, hexOf } from '../../../base/bytes.ts';
import type { LogFile } from './log-file.ts';
import { fieldsOf, itemsOf, type LogPart, parseLogJson, requireSmall } from './log-json.ts';

const PIECE_BYTES = 2 ** 20;
const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] =
  codesOf('"\\,[{]}');
const SAMPLE_DEPTH = 2;

/** Splits text into the objects of its `samples`, and all the rest. */
class SampleSplitter {
  /** Each member of the outermost object that has been read to its end. */
  readonly members: string[] = [];
  isClosed = false;
  #held = '';
  #depth = 0;
  #isInString = false;
  #isEscaped = false;
  #isInSamples = false;

  *push(text: string): Generator<string, void> {
    let from = 0;
    const take = (to: number): string => {
      const taken = this.#held + text.slice(from, to);
      [this.#held, from] = ['', to];
      return taken;
    };
    for (let at = this.#skipString(text, 0); at < text.length && !this.isClosed; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) {
        this.#isInString = true;
        at = this.#skipString(text, at + 1) - 1;
      } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
        if (this.#depth === 0) take(at + 1);
        else if (this.#depth === 1 && code === OPEN_LIST)
          this.#isInSamples = /^\s*"samples"\s*:\s*$/.test(this.#held + text.slice(from, at));
        else if (this.#isInSamples && this.#depth === SAMPLE_DEPTH) take(at);
        this.#depth += 1;
      } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) {
        this.#depth -= 1;
        if (this.#isInSamples && this.#depth === SAMPLE_DEPTH) yield take(at + 1);
        if (this.#depth > 0) continue;
        this.#endMember(take(at));
        this.isClosed = true;
      } else if (code === COMMA && this.#depth === 1) {
        this.#endMember(take(at));
        from += 1;
      }
    }
    if (!this.isClosed) this.#held += text.slice(from);
    requireSmall(this.#held.length);
  }

  #endMember(text: string): void {
    this.members.push(this.#isInSamples ? '"samples":[]' : text);
    this.#isInSamples = false;
  }

  /** Where the string that is open ends, which may be in a later piece. */
  #skipString(text: string, start: number): number {
    let at = start;
    for (; this.#isInString && at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.#isEscaped) this.#isEscaped = false;
      else if (code === BACKSLASH) this.#isEscaped = true;
      else if (code === QUOTE) this.#isInString = false;
    }
    return at;
  }
}

async function encodingOf(file: LogFile): Promise<string> {
  return { fffe: 'utf-16le', feff: 'utf-16be' }[hexOf(await file.read(0, 2))] ?? 'utf-8';
}

export async function* jsonParts(file: LogFile): AsyncGenerator<LogPart, void> {
  const decoder = new TextDecoder(await encodingOf(file));
  const splitter = new SampleSplitter();
  for (let at = 0; at < file.size; at += PIECE_BYTES) {
    const piece = await file.read(at, PIECE_BYTES);
    for (const text of splitter.push(decoder.decode(piece, { stream: true })))
      yield { type: 'sample', sample: fieldsOf(parseLogJson(text)) };
  }
  if (!splitter.isClosed) yield { type: 'cut', message: 'it ends too soon' };
  const members = splitter.members.map((text) => fieldsOf(parseLogJson(`{${text}}`)));
  // Of two lists, Inspect would show only the last.
  const lists = members.filter((member) => 'samples' in member);
  if (lists.length > 1 || itemsOf(lists[0]?.samples).length > 0)
    throw new Error('it does not have one plain list of samples');
  yield { type: 'header', header: Object.fromEntries(members.flatMap(Object.entries)) };
}
