/** What the verifier needs, as a browser supplies it. */
import { sha256 as slowSha256 } from '@noble/hashes/sha2.js';
import { createSHA256 } from 'hash-wasm';
import { fromBase64, hexOf } from '../../core/base/bytes.ts';
import { StudioError } from '../../core/base/errors.ts';
import { requireRoomToParse } from '../../core/base/json.ts';
import { sha256 } from '../../core/base/sha256.ts';
import { decodeUnicode } from '../../core/base/unicode.ts';
import type { Platform, PublicKey } from '../../core/verify/inputs.ts';
import { type Bytes, PIECE_BYTES, release } from '../files/bytes.ts';

/** The browser's own SHA-256 is several times the quickest, and takes only what is held whole. */
const HELD_WHOLE_BYTES = 32 * 2 ** 20;
const P256 = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

const nativeDigest = async (bytes: Uint8Array): Promise<string> =>
  hexOf(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>)));

/** The browser takes the two numbers side by side. Empty unless the DER is as OpenSSL would accept it. */
function numbersOf(der: Uint8Array): Uint8Array<ArrayBuffer> {
  const both = new Uint8Array(64);
  let at = 2;
  for (const end of [32, 64]) {
    const number = der.subarray(at + 2, at + 2 + (der[at + 1] ?? 0));
    const [first = 0x80, second = 0x80] = number;
    const digits = first === 0 ? number.subarray(1) : number;
    const isMinimal = first < 0x80 && (first > 0 || second >= 0x80);
    if (der[at] !== 2 || !isMinimal || digits.length > 32) return new Uint8Array();
    both.set(digits, end - digits.length);
    at += 2 + (der[at + 1] ?? 0);
  }
  return der[0] === 0x30 && der[1] === at - 2 && at === der.length ? both : new Uint8Array();
}

async function readKey(pem: string): Promise<PublicKey> {
  const der = fromBase64(/-----BEGIN PUBLIC KEY-----([^-]*)-----END /.exec(pem)?.[1] ?? '');
  const key = await crypto.subtle.importKey('spki', der, P256, true, ['verify']).catch(() => {
    const hint = 'Give a file that starts with "BEGIN PUBLIC KEY", such as cosign.pub.';
    throw new StudioError('invalid-key', 'This is not a P-256 public key.', hint);
  });
  return {
    id: sha256(new Uint8Array(await crypto.subtle.exportKey('spki', key))),
    verifies: (message, signature) =>
      crypto.subtle
        .verify(P256, key, numbersOf(fromBase64(signature)), message as Uint8Array<ArrayBuffer>)
        .catch(() => false),
  };
}

function start(): ReturnType<Platform['hash']['start']> {
  const hashing = slowSha256.create();
  return { update: (bytes) => hashing.update(bytes), digest: () => hexOf(hashing.digest()) };
}

export const browserPlatform: Platform = {
  hash: { of: sha256, ofMany: nativeDigest, start },
  readKey,
  readText: decodeUnicode,
  requireRoomToParse,
};

export async function digestOf(file: Bytes, onRead?: (bytes: number) => void): Promise<string> {
  if (file.size <= HELD_WHOLE_BYTES) {
    const whole = await file.read(0, file.size);
    return nativeDigest(whole).finally(() => release(whole));
  }
  const hashing = await createSHA256();
  let next = file.read(0, PIECE_BYTES);
  for (let at = 0; at < file.size; at += PIECE_BYTES) {
    const piece = await next;
    next = file.read(at + PIECE_BYTES, PIECE_BYTES);
    hashing.update(piece);
    onRead?.(piece.length);
    release(piece);
  }
  return hashing.digest('hex');
}
