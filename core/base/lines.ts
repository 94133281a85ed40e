/** Lines of text or of JSON that somebody else wrote. */

const NEWLINE = 0x0a;
const SMALL_TEXT_BYTES = 2 ** 20;

/** Parsing can take twenty times a text's size, and running out there ends the process, not just its thread. */
export const LONGEST_LINE = 16 * 2 ** 20;

/** Throws if parsing this JSON would take more memory than is left. */
export type RoomCheck = (json: string | Uint8Array, bytesPerValue?: number) => void;

/** A byte-order mark is kept, as a hash may cover it. */
export const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** One at a time: splitting a file of nothing but line ends would exhaust the heap. */
export function* linesOf(bytes: Uint8Array): Generator<string, void> {
  for (let start = 0; start < bytes.length; ) {
    const found = bytes[start] === NEWLINE ? start : bytes.indexOf(NEWLINE, start);
    const end = found < 0 ? bytes.length : found;
    yield end === start ? '' : utf8.decode(bytes.subarray(start, end));
    start = end + 1;
  }
}

/** Decoding a small text at once takes a fraction of the time of decoding each line. */
const quickLinesOf = (bytes: Uint8Array): Iterable<string> =>
  bytes.length <= SMALL_TEXT_BYTES ? utf8.decode(bytes).split('\n') : linesOf(bytes);

/** The lines that are JSON objects. Any other is passed over. */
export function* parseLines(
  bytes: Uint8Array,
  requireRoom: RoomCheck | undefined,
): Generator<Record<string, unknown>, void> {
  for (const line of quickLinesOf(bytes)) {
    const text = line.length > LONGEST_LINE ? '' : line.trim();
    if (!text.startsWith('{') || !text.endsWith('}')) continue;
    requireRoom?.(text);
    try {
      yield JSON.parse(text);
    } catch {
      // Not JSON after all.
    }
  }
}
