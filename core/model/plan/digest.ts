import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { type Range, rangeSchema } from '../definition/schema.ts';
import { withoutDefaults } from '../definition/schema-walk.ts';

export function sha256Hex(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text)));
}

function sortedJson(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(', ')}]`;
  const members = Object.entries(value)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([key, item]) => `${JSON.stringify(key)}: ${sortedJson(item)}`);
  return `{${members.join(', ')}}`;
}

/** Identifies what a definition means: its layout, comments and spelt-out defaults do not count. */
export function specHash(range: Range): string {
  const ascii = sortedJson(withoutDefaults(rangeSchema, range)).replace(
    /[\u007f-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return sha256Hex(ascii);
}
