/** Encryption in the age format, which the `age` program reads and writes too. */
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { Decrypter, Encrypter } from 'age-encryption';
import { messageOf, StudioError } from '../../base/errors.ts';

export type Lock = { recipients: string[] } | { passphrase: string };
export type Encrypt = (plain: Readable) => Promise<AsyncIterable<Uint8Array>>;

const toWeb = (stream: Readable): ReadableStream<Uint8Array> =>
  Readable.toWeb(stream) as ReadableStream<Uint8Array>;

/** Checks the recipients now, so that a mistyped one fails before anything is written. */
export function encrypter(lock: Lock): Encrypt {
  const age = new Encrypter();
  if ('passphrase' in lock) age.setPassphrase(lock.passphrase);
  for (const recipient of 'recipients' in lock ? lock.recipients : []) {
    try {
      age.addRecipient(recipient);
    } catch {
      const message = 'A recipient is not an age public key.';
      throw new StudioError('invalid-recipient', message, 'Give the one that starts with age1.');
    }
  }
  return (plain) => age.encrypt(toWeb(plain));
}

/** `secret` is the text of an identity file, or a passphrase. */
export async function decrypt(
  path: string,
  secret: string | undefined,
): Promise<AsyncIterable<Uint8Array>> {
  const hint =
    'Give its age identity (--identity FILE) or its passphrase (RANGE_STUDIO_PASSPHRASE).';
  if (!secret) throw new StudioError('archive-encrypted', `${path} is encrypted.`, hint);
  const input = createReadStream(path);
  try {
    const age = new Decrypter();
    const identities = secret.match(/AGE-SECRET-KEY-[A-Z0-9-]+/g);
    for (const identity of identities ?? []) age.addIdentity(identity);
    if (!identities) age.addPassphrase(secret);
    return await age.decrypt(toWeb(input));
  } catch (error) {
    input.destroy();
    const message = `${path} could not be decrypted: ${messageOf(error)}.`;
    throw new StudioError('archive-encrypted', message, hint);
  }
}
