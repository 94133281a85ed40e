/** The build puts this in place of `core/base/sha256.ts`. */
import { sha256 as digest } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';

const encoder = new TextEncoder();

export function sha256(content: Uint8Array | string): string {
  return bytesToHex(digest(typeof content === 'string' ? encoder.encode(content) : content));
}
