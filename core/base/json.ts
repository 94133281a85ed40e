/** JSON that somebody else wrote. */
import type { z } from 'zod';
import { codesOf } from './bytes.ts';
import { messageOf, StudioError } from './errors.ts';
import { parseLines } from './lines.ts';
import { heapBytesLeft, moreMemoryAdvice } from './memory-advice.ts';

type Fault = Pick<z.core.$ZodIssue, 'path' | 'message'>;

/** The most that a key or a value takes on the heap: alone, and with a schema's complaint about it. */
const BYTES_PER_VALUE = { parsed: 256, checked: 1024 };
/** A shorter text fits in any heap, and asking how much is left would cost more than parsing it. */
const SHORT_TEXT = 2 ** 16;
/** Writing a value out again, or sending it to another thread, takes a stack frame for each level. */
const DEEPEST_DOCUMENT = 256;
const [QUOTE, BACKSLASH, COMMA, COLON, ...BRACKETS] = codesOf('"\\,:[{]}');
const [OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] = BRACKETS;

/** Its keys and values, counted by the punctuation that precedes them, and its deepest nesting. */
function measure(json: string | Uint8Array): { values: number; depth: number } {
  let [values, depth, level, isInString] = [0, 0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const code = typeof json === 'string' ? json.charCodeAt(at) : json[at];
    if (code === QUOTE) isInString = !isInString;
    else if (isInString) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA || code === COLON) values += 1;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) level -= 1;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      values += 1;
      depth = Math.max(depth, ++level);
    }
  }
  return { values, depth };
}

/** Running out of heap inside `JSON.parse` ends the whole process, with the runs that it owns. */
export function requireRoomToParse(
  json: string | Uint8Array,
  bytesPerValue = BYTES_PER_VALUE.parsed,
): void {
  if (json.length < SHORT_TEXT) return;
  const most = Math.floor(heapBytesLeft() / bytesPerValue);
  if (json.length <= most || measure(json).values <= most) return;
  throw new StudioError(
    'out-of-memory',
    `This JSON holds more than ${most.toLocaleString('en')} keys and values, which is more than there is memory for.`,
    `If you trust the file, ${moreMemoryAdvice()}.`,
  );
}

/** Undefined when it is not JSON. */
export function parseJson(text: string): unknown {
  requireRoomToParse(text);
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The same for a whole document, which a schema may check. Also undefined when it nests too deeply. */
export function parseForSchema(text: string): unknown {
  requireRoomToParse(text, BYTES_PER_VALUE.checked);
  return measure(text).depth > DEEPEST_DOCUMENT ? undefined : parseJson(text);
}

/** The value as the schema gives it, or its first fault. */
export function checkShape<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  options: z.core.ParseContext<z.core.$ZodIssue> = {},
): { data: z.output<Schema>; fault?: undefined } | { data?: undefined; fault: Fault } {
  try {
    // As zod's own `validate` does. Otherwise each empty object adds a complaint for every key.
    const { data, error } = schema.safeParse(value, { ...options, abortEarly: true } as object);
    return error ? { fault: error.issues[0] as Fault } : { data: data as z.output<Schema> };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { fault: { path: [], message: 'it has too many wrong values to list' } };
  }
}

/** Undefined when it does not fit. */
export function tryParse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): z.output<Schema> | undefined {
  return checkShape(schema, value).data;
}

/** The lines that are JSON objects. Any other is passed over. */
export function objectLines(bytes: Uint8Array): Generator<Record<string, unknown>, void> {
  return parseLines(bytes, requireRoomToParse);
}

/** The first line that no valid JSON could continue with. V8's own message often gives no place. */
export function lineOfSyntaxError(json: string): number {
  const lines = json.trimEnd().split('\n');
  const isOnlyUnfinished = (count: number): boolean => {
    const start = `${lines.slice(0, count).join('\n')}\n`;
    try {
      JSON.parse(start);
      return true;
    } catch (error) {
      return new RegExp(`^Unexpected end|position ${start.length}\\b`).test(messageOf(error));
    }
  };
  let [low, high] = [1, lines.length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (isOnlyUnfinished(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
