/** Text that a person saved, in whatever encoding their editor chose. `unicode.ts` reads what programs write. */
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { windows1252fromString } from '@exodus/bytes/single-byte.js';
import { utf16fromStringLoose } from '@exodus/bytes/utf16.js';
import { chardet } from 'jschardet';
import { StudioError } from './errors.ts';

const ENCODERS = {
  'utf-8': (text: string) => new TextEncoder().encode(text),
  'utf-16le': (text: string) => utf16fromStringLoose(text, 'uint8-le'),
  'utf-16be': (text: string) => utf16fromStringLoose(text, 'uint8-be'),
  'windows-1252': windows1252fromString,
};

type Encoding = keyof typeof ENCODERS;

/** The encodings that the detector may choose from, by its names for them. */
const ACCEPTED: Record<string, Encoding> = {
  ascii: 'utf-8',
  'utf-8': 'utf-8',
  'utf-16-le': 'utf-16le',
  'utf-16-be': 'utf-16be',
  cp1252: 'windows-1252',
};

/** How a file was saved, so that it can be saved the same way again. Line ends stay in the text. */
export interface SavedAs {
  encoding: Encoding;
  hasByteOrderMark: boolean;
}

function howSaved(bytes: Uint8Array): SavedAs {
  const options = { includeEncodings: Object.keys(ACCEPTED), compatNames: false };
  const marked = getBOMEncoding(bytes);
  const { encoding } = chardet.detect(bytes, { ...options, maxBytes: bytes.length + 1 });
  // It names none for text that opens like a picture or a program, as `BM_HOST=…` does.
  const detected = ACCEPTED[encoding ?? 'utf-8'] as Encoding;
  return { encoding: marked ?? detected, hasByteOrderMark: marked !== null };
}

export function decodeText(bytes: Uint8Array): SavedAs & { text: string } {
  const savedAs = howSaved(bytes);
  try {
    const text = new TextDecoder(savedAs.encoding, { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return { ...savedAs, text };
  } catch {
    // Refused below.
  }
  throw new StudioError(
    'not-text',
    'The file is not text in UTF-8, UTF-16 or Windows-1252.',
    'Check that it is the right file, and save it as UTF-8.',
  );
}

/** The reverse of `decodeText`. Undefined for text that the encoding cannot hold. */
export function encodeText(text: string, savedAs: SavedAs): Uint8Array | undefined {
  try {
    return ENCODERS[savedAs.encoding](savedAs.hasByteOrderMark ? `\ufeff${text}` : text);
  } catch {
    return undefined;
  }
}
