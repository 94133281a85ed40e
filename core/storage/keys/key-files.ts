/** P-256 keys in the files that cosign reads and writes. */

import type { KeyObject } from 'node:crypto';
import { createPrivateKey, createPublicKey, randomBytes, scrypt, sign, verify } from 'node:crypto';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';
import { StudioError } from '../../base/errors.ts';
import { sha256 } from '../../base/sha256.ts';
import type { Box } from '../../format/key-file.ts';
import { boxSchema } from '../../format/key-file.ts';
import type { PublicKey } from '../../verify/inputs.ts';

const LABEL = 'ENCRYPTED SIGSTORE PRIVATE KEY';
const ENCRYPTED =
  /-----BEGIN ENCRYPTED (?:SIGSTORE|COSIGN) PRIVATE KEY-----([^-]*)-----END ENCRYPTED /;
const COST = { N: 65_536, r: 8, p: 1 };

// The bounds keep a hostile file from asking for gigabytes.

// No cause is passed on: a parser's complaint may quote the key.
function unreadable(what: string, hint: string): StudioError {
  return new StudioError('invalid-key', `This is not ${what}.`, hint);
}

function requireP256(key: KeyObject): KeyObject {
  const curve = key.asymmetricKeyDetails?.namedCurve;
  if (curve === 'prime256v1') return key;
  const message = `This key is ${curve ?? key.asymmetricKeyType}, and receipts use ECDSA P-256.`;
  throw new StudioError('unsupported-key', message, 'Make one with `range-studio keys generate`.');
}

/** A damaged key can still parse, and would sign what nobody can verify. */
function isSound(key: KeyObject): boolean {
  const message = randomBytes(8);
  try {
    const stated = readPublicKey(publicPem(key));
    return verify('sha256', message, stated, sign('sha256', message, key));
  } catch {
    return false;
  }
}

const publicHalf = (key: KeyObject): KeyObject =>
  key.type === 'public' ? key : createPublicKey(key);

export function publicPem(key: KeyObject): string {
  return publicHalf(key).export({ type: 'spki', format: 'pem' }).toString();
}

/** The SHA-256 of the public key's DER. */
export function keyId(key: KeyObject): string {
  const der = publicHalf(key).export({ type: 'spki', format: 'der' });
  return sha256(der);
}

/** The key as the verifier takes it. */
export function checkingKey(key: KeyObject): PublicKey {
  return {
    id: keyId(key),
    verifies: async (message, signature) =>
      verify('sha256', message, key, Buffer.from(signature, 'base64')),
  };
}

export function readPublicKey(text: string): KeyObject {
  const body = /-----BEGIN PUBLIC KEY-----([^-]*)-----END /.exec(text)?.[1] ?? '';
  let key: KeyObject;
  try {
    key = createPublicKey({ key: Buffer.from(body, 'base64'), type: 'spki', format: 'der' });
  } catch {
    throw unreadable(
      'a public key',
      'Name a file that starts with "BEGIN PUBLIC KEY", such as cosign.pub.',
    );
  }
  return requireP256(key);
}

async function cipherOf(
  { kdf, cipher }: Omit<Box, 'ciphertext'>,
  password: string,
): Promise<ReturnType<typeof xsalsa20poly1305>> {
  const options = { ...kdf.params, maxmem: 2 ** 29 };
  const secret = await new Promise<Buffer>((resolve, reject) =>
    scrypt(password, Buffer.from(kdf.salt, 'base64'), 32, options, (error, bytes) =>
      error ? reject(error) : resolve(bytes),
    ),
  );
  return xsalsa20poly1305(secret, Buffer.from(cipher.nonce, 'base64'));
}

export async function encryptPrivateKey(key: KeyObject, password: string): Promise<string> {
  const box = {
    kdf: { name: 'scrypt', params: COST, salt: randomBytes(32).toString('base64') },
    cipher: { name: 'nacl/secretbox', nonce: randomBytes(24).toString('base64') },
  } as const;
  const sealed = (await cipherOf(box, password)).encrypt(
    key.export({ type: 'pkcs8', format: 'der' }),
  );
  const json = JSON.stringify({ ...box, ciphertext: Buffer.from(sealed).toString('base64') });
  const body = Buffer.from(json)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${LABEL}-----\n${body}-----END ${LABEL}-----\n`;
}

async function decrypt(box: Box, passwords: string[]): Promise<Buffer> {
  for (const password of passwords) {
    const cipher = await cipherOf(box, password);
    try {
      return Buffer.from(cipher.decrypt(Buffer.from(box.ciphertext, 'base64')));
    } catch {
      // The next may fit.
    }
  }
  const hint = 'Type it again, or check RANGE_STUDIO_KEY_PASSWORD and COSIGN_PASSWORD.';
  throw new StudioError('wrong-password', 'The password does not open this key.', hint);
}

/** OpenSSL refuses a key that was indented, or saved with bare carriage returns. */
const tidied = (pem: string): string => pem.replace(/\r\n?/g, '\n').replace(/^[ \t]+/gm, '');

/** Reads cosign's encrypted file, with this password or with none, or an unencrypted PEM key. */
export async function readPrivateKey(text: string, password: string): Promise<KeyObject> {
  const body = ENCRYPTED.exec(text)?.[1];
  let key: KeyObject;
  try {
    if (body === undefined) key = createPrivateKey({ key: tidied(text), passphrase: password });
    else {
      const box = boxSchema.parse(JSON.parse(Buffer.from(body, 'base64').toString()));
      const der = await decrypt(box, [password, '']);
      key = createPrivateKey({ key: der, type: 'pkcs8', format: 'der' });
    }
  } catch (error) {
    if (error instanceof StudioError) throw error;
    throw unreadable(
      'a private key that can be opened',
      'Name a cosign.key or a PEM private key. A public key goes to `range-studio keys trust`.',
    );
  }
  if (isSound(requireP256(key))) return key;
  throw unreadable('a sound private key: its two halves differ', 'Restore it from a copy.');
}
