/** JSON that somebody else wrote. */
import type { z } from 'zod';

const NEWLINE = 0x0a;

/** Parsing can take twenty times a text's size, and running out there ends the process, not just its thread. */
export const LONGEST_LINE = 16 * 2 ** 20;

/** Undefined when it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined when it does not fit. `safeParse` itself throws when there are very many faults. */
export function fitting<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): z.output<Schema> | undefined {
  try {
    return schema.safeParse(value).data;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** One at a time: splitting a file of nothing but line ends would exhaust the heap. */
export function* linesOf(bytes: Buffer): Generator<string, void> {
  for (let start = 0; start < bytes.length; ) {
    const found = bytes[start] === NEWLINE ? start : bytes.indexOf(NEWLINE, start);
    const end = found < 0 ? bytes.length : found;
    yield end === start ? '' : bytes.toString('utf8', start, end);
    start = end + 1;
  }
}

/** The lines that are JSON objects. Any other is passed over. */
export function* objectLines(bytes: Buffer): Generator<Record<string, unknown>, void> {
  for (const line of linesOf(bytes)) {
    const text = line.length > LONGEST_LINE ? '' : line.trim();
    const value = text.startsWith('{') && text.endsWith('}') && parseJson(text);
    if (value) yield value as Record<string, unknown>;
  }
}
