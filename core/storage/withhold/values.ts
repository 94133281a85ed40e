/** Finds values in text that comes in pieces. Text is a character for each byte throughout. */
import { sha256 } from '../../base/sha256.ts';
import { stringText } from '../../format/record/canonical-json.ts';
import { readRange, type Source } from '../../format/source.ts';

const BLOCK_BYTES = 4 * 2 ** 20;
const SHORTEST_FORM = 4;
/** What wraps a line, spaces a dump, widens a character or colours a terminal. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is for.
const FILLER = /\x1b\[[\d;?]*[A-Za-z]|\\+[nr]|[\0\t\n\r ]/g;

const squeezed = (text: string): string => text.replace(FILLER, '');
export const asCharacters = (content: Uint8Array | string): string =>
  (typeof content === 'string'
    ? Buffer.from(content)
    : Buffer.from(content.buffer, content.byteOffset, content.length)
  ).toString('latin1');

/** At each of the three alignments, the characters that depend on no neighbour. */
function inBase64(bytes: Buffer): string[] {
  return [0, 1, 2].flatMap((before) => {
    const all = Buffer.concat([Buffer.alloc(before), bytes]);
    const own = (text: string): string =>
      text.slice(Math.ceil((before * 4) / 3), Math.floor((all.length * 4) / 3));
    return [own(all.toString('base64')), own(all.toString('base64url'))];
  });
}

function formsOf(value: string): string[] {
  const [plain, wide] = [Buffer.from(value), Buffer.from(value, 'utf16le')];
  const escapes = (text: string): string[] =>
    [JSON.stringify(text), stringText(text)].map((one) => one.slice(1, -1));
  const inAddress = encodeURIComponent(plain.toString());
  const inForm = new URLSearchParams({ '': value }).toString().slice(1);
  const hex = [plain, wide].flatMap((bytes) => [
    bytes.toString('hex'),
    bytes.toString('hex').toUpperCase(),
  ]);
  // A submission is recorded as its digest, and a harness's answer as that of its JSON.
  const digests = [value, `${value}\n`, JSON.stringify(value)].map(sha256);
  const texts = [value, ...escapes(value), ...escapes(value).flatMap(escapes), inAddress, inForm];
  return [
    ...[...texts, wide].map(asCharacters),
    ...hex,
    ...inBase64(plain),
    ...inBase64(wide),
    ...digests,
  ];
}

class Forms {
  readonly pattern: RegExp | undefined;
  readonly longest: number;
  /** Each form's values. */
  readonly values = new Map<string, string[]>();

  constructor(values: string[], shape: (text: string) => string) {
    for (const value of values) {
      for (const form of formsOf(value)
        .map(shape)
        .filter(({ length }) => length >= SHORTEST_FORM))
        this.values.set(form, [...(this.values.get(form) ?? []), value]);
    }
    const forms = [...this.values.keys()].sort((left, right) => right.length - left.length);
    const literal = (form: string): string => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    this.pattern = forms.length > 0 ? new RegExp(forms.map(literal).join('|'), 'g') : undefined;
    this.longest = forms[0]?.length ?? 0;
  }
}

/** Searches one run of text, and remembers enough of its end to find a value that spans pieces. */
class Window<Place> {
  readonly #forms: Forms;
  #text = '';
  #pieces: { place: Place; length: number }[] = [];

  constructor(forms: Forms) {
    this.#forms = forms;
  }

  push(piece: string, place: Place, onFound: (places: Place[], values: string[]) => void): void {
    const { pattern, longest, values } = this.#forms;
    if (!pattern || piece === '') return;
    const text = this.#text + piece;
    this.#pieces.push({ place, length: piece.length });
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      onFound(this.#placesAt(match.index, pattern.lastIndex), values.get(match[0]) ?? []);
      pattern.lastIndex = match.index + 1;
    }
    // A copy, since a slice would keep the whole piece alive.
    this.#text = Buffer.from(text.slice(1 - longest), 'latin1').toString('latin1');
    for (let excess = text.length - this.#text.length; excess > 0 && this.#pieces[0]; ) {
      const taken = Math.min(excess, this.#pieces[0].length);
      excess -= taken;
      this.#pieces[0].length -= taken;
      if (this.#pieces[0].length === 0) this.#pieces.shift();
    }
  }

  #placesAt(start: number, end: number): Place[] {
    let at = 0;
    return this.#pieces.flatMap(({ place, length }) => {
      at += length;
      return at > start && at - length < end ? [place] : [];
    });
  }
}

/** Takes the next piece of one run of text. */
export type Search<Place> = (piece: string, place: Place) => void;

export class ValueFinder {
  /** The values that have been found anywhere. */
  readonly found = new Set<string>();
  readonly #plain: Forms;
  readonly #squeezed: Forms;

  constructor(given: string[]) {
    const values = given.filter(Boolean);
    this.#plain = new Forms(values, (text) => text);
    this.#squeezed = new Forms(values, squeezed);
  }

  get isEmpty(): boolean {
    return this.#plain.pattern === undefined;
  }

  /** Adds to `places` each one that holds any part of a value. */
  search<Place>(places: Set<Place>): Search<Place> {
    const [plain, tight] = [new Window<Place>(this.#plain), new Window<Place>(this.#squeezed)];
    const onFound = (where: Place[], values: string[]): void => {
      for (const place of where) places.add(place);
      for (const value of values) this.found.add(value);
    };
    return (piece, place) => {
      plain.push(piece, place, onFound);
      tight.push(squeezed(piece), place, onFound);
    };
  }

  isIn(content: Uint8Array | string): boolean {
    const places = new Set<true>();
    this.search(places)(asCharacters(content), true);
    return places.size > 0;
  }

  /** For names and the like that we wrote ourselves, where a short value could be in a digest by chance. */
  isAmongDigests(text: string): boolean {
    return this.isIn(text.replace(/\b[0-9a-f]{64}\b/g, '-'));
  }

  async isInFile(source: Source, key: string): Promise<boolean> {
    const places = new Set<true>();
    const search = this.search(places);
    const size = this.isEmpty ? 0 : ((await source.size(key)) ?? 0);
    for (let at = 0; at < size; at += BLOCK_BYTES)
      search(
        asCharacters(await readRange(source, key, at, Math.min(BLOCK_BYTES, size - at))),
        true,
      );
    return places.size > 0;
  }
}
