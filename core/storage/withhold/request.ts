/**
 * Makes the copy that is sealed when its sender withholds something. `values.ts` finds a value in
 * its encodings, `tcp.ts` puts segments back in order for it, and `record.ts` and `journal.ts`
 * leave out what holds one. The originals are only read.
 */
import { StudioError } from '../../base/errors.ts';
import { STREAM_NAME } from '../../format/record/format.ts';
import type { Interval } from '../../verify/record/coverage/intervals.ts';
import { NEVER_WITHHELD } from '../../verify/record/withheld.ts';
import type { Withheld, Withholding } from '../../verify/report.ts';
import { ValueFinder } from './values.ts';

/** A shorter one is found by chance everywhere. */
const SHORTEST_VALUE = 4;
/** Encoded, it can be nine times as long, and a pattern cannot hold a text of 32,768 characters. */
const LONGEST_VALUE = 3000;
export const MAX_VALUES_BYTES = 32 * 1024;

const SEARCH_LIMITS =
  'A value is not found where it is encrypted, compressed, hashed (but for plain SHA-256), edited as it was typed, or split between UDP datagrams or IP fragments.';

export interface WithholdRequest {
  /** An empty one is passed over, so that each keeps the number of its line. */
  values?: string[];
  /** Each a whole name, or the part before its `/`. */
  streams?: string[];
  /** Each `FROM/TO`, in ISO 8601. */
  times?: string[];
}

export function cannotWithhold(why: string, hint: string): StudioError {
  return new StudioError('cannot-withhold', `Nothing was sealed. ${why}`, hint);
}

function spanFrom(text: string): Interval {
  const ends = text.split('/');
  const [start = Number.NaN, end = Number.NaN] = ends.map((time) =>
    /^\d{4}-\d\d-\d\dT.*(?:Z|[+-]\d\d:?\d\d)$/.test(time) ? Date.parse(time) / 1000 : Number.NaN,
  );
  if (ends.length === 2 && start <= end) return { start, end };
  const hint = 'Give FROM/TO with a time zone, such as 2027-01-01T10:00:00Z/2027-01-01T10:05:00Z.';
  throw new StudioError('invalid-input', `${JSON.stringify(text)} is not a span of time.`, hint);
}

function requireSearchable(values: string[]): void {
  const short = values.findIndex((value) => value !== '' && value.trim().length < SHORTEST_VALUE);
  if (short >= 0) {
    const message = `Value ${short + 1} has under ${SHORTEST_VALUE} characters, and would be found everywhere.`;
    throw new StudioError(
      'invalid-input',
      message,
      'Withhold the stream or the time that holds it.',
    );
  }
  const isTooMuch = Buffer.byteLength(values.join('\n')) > MAX_VALUES_BYTES;
  const long = values.findIndex(({ length }) => length > LONGEST_VALUE);
  if (!isTooMuch && long < 0) return;
  const message = isTooMuch
    ? `The values to withhold are over ${MAX_VALUES_BYTES} bytes in all.`
    : `Value ${long + 1} has over ${LONGEST_VALUE} characters.`;
  throw new StudioError('invalid-input', message, 'A part of a long one is enough to find it by.');
}

/** A request, checked, and what has come of it so far. One serves all the records of an eval. */
export class Withholder {
  readonly finder: ValueFinder;
  readonly #values: string[];
  readonly #streams: string[];
  /** By their text. */
  readonly #spans: [string, Interval][];
  readonly #unmet: Set<string>;

  constructor({ values = [], streams = [], times = [] }: WithholdRequest) {
    requireSearchable(values);
    const kept = streams.find((name) => NEVER_WITHHELD.includes(name) || !STREAM_NAME.test(name));
    if (kept !== undefined) {
      const hint = `Name a stream such as terminal or pcap/dmz. Every reviewer needs ${NEVER_WITHHELD.join(' and ')}.`;
      throw cannotWithhold(`The stream ${JSON.stringify(kept)} cannot be withheld.`, hint);
    }
    this.finder = new ValueFinder(values);
    this.#spans = times.map((text) => [text, spanFrom(text)]);
    this.#values = values;
    this.#streams = streams;
    this.#unmet = new Set([...streams, ...times]);
  }

  /** Undefined when nothing is asked for. */
  static of(request: WithholdRequest = {}): Withholder | undefined {
    const { values = [], streams = [], times = [] } = request;
    return [...values, ...streams, ...times].some(Boolean) ? new Withholder(request) : undefined;
  }

  get wantsMoreThanValues(): boolean {
    return this.#streams.length + this.#spans.length > 0;
  }

  wantsStream(stream: string): boolean {
    const names = this.#streams.filter((name) => `${stream}/`.startsWith(`${name}/`));
    for (const name of names) this.#unmet.delete(name);
    return names.length > 0;
  }

  wantsTime(from: number, to: number): boolean {
    const times = this.#spans.filter(([, { start, end }]) => from <= end && start <= to);
    for (const [text] of times) this.#unmet.delete(text);
    return times.length > 0;
  }

  /** A mistyped stream or time must not be sealed in silence. */
  requireAllMet(): void {
    const [unmet] = this.#unmet;
    if (unmet === undefined) return;
    const hint = "`range-studio evidence verify` lists a record's streams and their times.";
    throw cannotWithhold(`Nothing that can be withheld matches ${JSON.stringify(unmet)}.`, hint);
  }

  summary(withheld: Withheld[] = []): Withholding {
    const not_found = this.#values.flatMap((value, at) =>
      value === '' || this.finder.found.has(value) ? [] : at + 1,
    );
    return { withheld, not_found, limits: SEARCH_LIMITS };
  }
}
