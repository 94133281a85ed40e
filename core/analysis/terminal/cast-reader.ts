/** Reads asciicast versions 1, 2 and 3. */
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { StudioError } from '../../base/errors.ts';
import { parseJson } from '../../base/json.ts';
import { type ByteFile, readBytes } from '../byte-file.ts';
import { LIMITS } from '../limits.ts';
import { sizeOf, Track, USUAL_SIZE } from './track.ts';

export interface Cast {
  version: number;
  /** When it began, in Unix seconds, if it says. The track's times count from then, or from 0. */
  timestamp?: number;
  title?: string;
  idleLimit?: number;
  /** Seconds to the last event, with no idle limit applied. */
  duration: number;
  /** Of every code, known or not. */
  events: number;
  track: Track;
  markers: { wall: number; label: string }[];
  notices: string[];
}

interface Header {
  version?: unknown;
  width?: unknown;
  height?: unknown;
  term?: { cols?: unknown; rows?: unknown } | null;
  timestamp?: unknown;
  title?: unknown;
  idle_time_limit?: unknown;
  stdout?: unknown;
}

const READ_BYTES = 2 ** 20;
const MOST_BAD_LINES_NAMED = 5;
const LATEST_TIME = 1e11;

function invalid(problem: string): StudioError {
  return new StudioError(
    'invalid-cast',
    problem,
    'Choose a recording made by asciinema, in version 1, 2 or 3.',
  );
}

const positive = (value: unknown): number | undefined =>
  typeof value === 'number' && value > 0 && value < LATEST_TIME ? value : undefined;

function castOf(header: Header): Cast {
  const { version, term, width, height, title } = header;
  if (typeof version !== 'number') throw invalid('The header of this cast has no version number.');
  if (version !== 1 && version !== 2 && version !== 3) {
    throw new StudioError(
      'unsupported-version',
      `This cast is in version ${version}, and Range Studio reads 1, 2 and 3.`,
      'Convert it with `asciinema convert`, or update Range Studio.',
    );
  }
  const size = sizeOf(term?.cols ?? width, term?.rows ?? height);
  const timestamp = positive(header.timestamp);
  const notices = [
    !size && `The header has no valid size, so ${USUAL_SIZE.cols}x${USUAL_SIZE.rows} is used.`,
    Boolean(header.timestamp) &&
      !timestamp &&
      "The header's timestamp is not in Unix seconds, so times count from 0.",
  ];
  return {
    version,
    timestamp,
    title: typeof title === 'string' ? title : undefined,
    idleLimit: positive(header.idle_time_limit),
    duration: 0,
    events: 0,
    track: new Track(size),
    markers: [],
    notices: notices.filter((notice) => notice !== false),
  };
}

/** False when it is not an event. */
function addEvent(cast: Cast, event: unknown): boolean {
  if (!Array.isArray(event)) return false;
  const [time, code, data] = event;
  if (typeof time !== 'number' || !(Math.abs(time) < LATEST_TIME) || typeof code !== 'string')
    return false;
  if (code === 'o' && typeof data !== 'string') return false;
  // Rounded as it goes, so that a sum of delays is the decimal that the file means.
  const seconds = Math.round((cast.version === 2 ? time : cast.duration + time) * 1e9) / 1e9;
  cast.duration = Math.max(cast.duration, seconds);
  cast.events += 1;
  const wall = (cast.timestamp ?? 0) + cast.duration;
  if (code === 'o') cast.track.add(wall, data);
  if (code === 'i' && typeof data === 'string') {
    cast.track.input ??= new Track({ cols: LIMITS.terminalSide, rows: 1 });
    // As a terminal would echo them, so that a line is searched as it was entered.
    cast.track.input.add(wall, data.replace(/\r\n?/g, '\n').replace(/[\b\x7f]/g, '\b\x1b[P'));
  }
  // One past the limit is kept, so that the timeline says that there are more.
  if (code === 'm' && cast.markers.length <= LIMITS.moments)
    cast.markers.push({ wall, label: typeof data === 'string' ? data : '' });
  if (code === 'r' && typeof data === 'string') {
    const [cols, rows] = data.split('x', 2).map(Number);
    const size = sizeOf(cols, rows);
    if (size) cast.track.add(wall, size);
  }
  return true;
}

const FRAME = /\s*\[\s*[\d.eE+-]+\s*,\s*"[^"]*"\s*\]\s*,?/gy;

function wholeFrames(list: string): unknown[] {
  // A pattern that stepped over each escape would overflow its stack on a long frame.
  const masked = list.replaceAll('\\\\', '__').replaceAll('\\"', '__');
  return Array.from(masked.matchAll(FRAME), ({ 0: frame, index }) =>
    parseJson(list.slice(index, index + frame.lastIndexOf(']') + 1)),
  );
}

/** One JSON document. When that is cut, its whole frames are picked out of the text. */
function readDocument(text: string): Cast {
  const whole = parseJson(text) as Header | undefined;
  const opening = /"stdout"\s*:\s*\[/.exec(text);
  const header =
    whole ?? (opening && (parseJson(`${text.slice(0, opening.index)}"stdout":[]}`) as Header));
  if (!header) throw invalid('The header of this cast is not valid JSON.');
  const cast = castOf({ ...header, version: header.version ?? (whole ? undefined : 1) });
  const rest = whole || !opening ? '' : text.slice(opening.index + opening[0].length);
  const frames = whole ? whole.stdout : wholeFrames(rest);
  if (!Array.isArray(frames))
    throw invalid('This cast has no "stdout" list, and its header is not on one line.');
  const bad = frames.filter(
    (frame) => !Array.isArray(frame) || !addEvent(cast, [frame[0], 'o', frame[1]]),
  );
  if (bad.length > 0)
    cast.notices.push(`${bad.length} of its frames are not valid, and were left out.`);
  if (!whole)
    cast.notices.push(
      `The file is cut or damaged after frame ${frames.length}, at ${cast.duration} s.`,
    );
  return cast;
}

async function* textOf(file: ByteFile): AsyncGenerator<string, void> {
  const decoder = new TextDecoder(getBOMEncoding(await readBytes(file, 0, 2)) ?? 'utf-8');
  for (let offset = 0; offset < file.size; offset += READ_BYTES) {
    yield decoder.decode(await readBytes(file, offset, READ_BYTES), { stream: true });
  }
}

class LineReader {
  cast: Cast | undefined;
  #line = 0;
  #bad = 0;

  /** False when the file turns out not to be a header line followed by events. */
  take(line: string, isLast: boolean): boolean {
    this.#line += 1;
    if (/^\s*(#|$)/.test(line)) return true;
    const value = parseJson(line);
    if (!this.cast) {
      if (!value || (value as Header).version === 1) return false;
      this.cast = castOf(value);
    } else if (!addEvent(this.cast, value) && (++this.#bad <= MOST_BAD_LINES_NAMED || isLast)) {
      const problem = isLast ? 'is cut short' : 'is not an event, and was left out';
      this.cast.notices.push(`Line ${this.#line}, after ${this.cast.duration} s, ${problem}.`);
    }
    if (isLast && this.#bad > MOST_BAD_LINES_NAMED)
      this.cast.notices.push(`In all, ${this.#bad} lines were left out.`);
    return true;
  }
}

async function readLines(file: ByteFile): Promise<Cast | undefined> {
  const reader = new LineReader();
  let unfinished = '';
  let lineEnd: string | undefined;
  for await (const text of textOf(file)) {
    lineEnd ??= text.includes('\r[') && !text.includes('\n') ? '\r' : '\n';
    const lines = text.split(lineEnd);
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    if (!lines.every((line) => reader.take(line, false))) return undefined;
    if (unfinished.length <= LIMITS.textBytes && !reader.cast?.track.isFull) continue;
    reader.cast?.notices.push(
      `Reading stops at ${reader.cast.duration} s, where the cast passes a limit on its size.`,
    );
    return reader.cast;
  }
  return reader.take(unfinished, true) ? reader.cast : undefined;
}

export async function readCast(file: ByteFile): Promise<Cast> {
  const cast = await readLines(file);
  if (cast) return cast;
  if (file.size > LIMITS.textBytes)
    throw invalid(`A version 1 cast may hold ${LIMITS.textBytes / 2 ** 20} MiB.`);
  let text = '';
  for await (const piece of textOf(file)) text += piece;
  return readDocument(text);
}
