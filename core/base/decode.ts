import { StudioError } from './errors.ts';

/** How a file was saved, so that it can be saved the same way again. Line ends stay in the text. */
export type Encoding = 'utf-8' | 'utf-8-bom' | 'utf-16le' | 'utf-16be' | 'windows-1252';

export interface DecodedText {
  text: string;
  encoding: Encoding;
}

const BYTE_ORDER_MARK = '\ufeff';

// Node 18 decodes windows-1252 as Latin-1, which differs in exactly these 32 characters.
const WINDOWS_1252_FROM_0X80 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';
const WINDOWS_1252 = Array.from(
  { length: 256 },
  (_, byte) => WINDOWS_1252_FROM_0X80[byte - 0x80] ?? String.fromCharCode(byte),
);

export function announcedEncoding([first, second, third]: Uint8Array): Encoding {
  if (first === 0xef && second === 0xbb && third === 0xbf) return 'utf-8-bom';
  // Without a mark, the zero half of the first ASCII character gives UTF-16 away.
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return 'utf-8';
}

function decodeStrictly(bytes: Uint8Array, encoding: Encoding): string | undefined {
  try {
    return new TextDecoder(encoding.replace('-bom', ''), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Reads UTF-8 or UTF-16, with or without a byte-order mark; other text is taken as Windows-1252. */
export function decodeText(bytes: Uint8Array): DecodedText {
  let encoding = announcedEncoding(bytes);
  let text = decodeStrictly(bytes, encoding);
  if (text === undefined && encoding === 'utf-8') {
    encoding = 'windows-1252';
    text = Array.from(bytes, (byte) => WINDOWS_1252[byte]).join('');
  }
  if (text === undefined || text.includes('\0')) {
    throw new StudioError(
      'not-text',
      'The file is not text in UTF-8, UTF-16 or Windows-1252.',
      'Check that it is the right file, and save it as UTF-8.',
    );
  }
  return { text, encoding };
}

/** The reverse of `decodeText`. Text that Windows-1252 cannot hold is written as UTF-8 instead. */
export function encodeText(text: string, encoding: Encoding): Uint8Array {
  if (encoding === 'utf-16le' || encoding === 'utf-16be') {
    const marked = BYTE_ORDER_MARK + text;
    const view = new DataView(new ArrayBuffer(marked.length * 2));
    for (let index = 0; index < marked.length; index++) {
      view.setUint16(index * 2, marked.charCodeAt(index), encoding === 'utf-16le');
    }
    return new Uint8Array(view.buffer);
  }
  if (encoding === 'windows-1252') {
    const bytes = Array.from(text, (character) => WINDOWS_1252.indexOf(character));
    if (!bytes.includes(-1)) return Uint8Array.from(bytes);
  }
  return new TextEncoder().encode(encoding === 'utf-8-bom' ? BYTE_ORDER_MARK + text : text);
}
