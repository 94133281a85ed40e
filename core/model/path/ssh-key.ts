import { ed25519 } from '@noble/curves/ed25519.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js';

const KEY_TYPE = 'ssh-ed25519';
const BLOCK_BYTES = 8;

const uint32 = (value: number): Uint8Array =>
  Uint8Array.of(value >>> 24, value >>> 16, value >>> 8, value);
const base64 = (bytes: Uint8Array): string => btoa(String.fromCharCode(...bytes));

function strings(...items: (string | Uint8Array)[]): Uint8Array {
  const all = items.map((item) => (typeof item === 'string' ? utf8ToBytes(item) : item));
  return concatBytes(...all.flatMap((bytes) => [uint32(bytes.length), bytes]));
}

/** A key pair in OpenSSH's formats that follows from a login, so that two steps agree on it. */
export function sshKeyOf(user: string, password: string): { private: string; public: string } {
  const seed = sha256(utf8ToBytes(`${user}:${password}`));
  const point = ed25519.getPublicKey(seed);
  const blob = strings(KEY_TYPE, point);
  const check = point.subarray(0, 4);
  const secret = concatBytes(check, check, blob, strings(concatBytes(seed, point), user));
  const length = (BLOCK_BYTES - (secret.length % BLOCK_BYTES)) % BLOCK_BYTES;
  const padding = Uint8Array.from({ length }, (_, index) => index + 1);
  const file = concatBytes(
    utf8ToBytes('openssh-key-v1\0'),
    strings('none', 'none', ''),
    uint32(1),
    strings(blob, concatBytes(secret, padding)),
  );
  const armour = (edge: string): string => `-----${edge} OPENSSH PRIVATE KEY-----\n`;
  return {
    private: armour('BEGIN') + base64(file).replace(/.{1,70}/g, '$&\n') + armour('END'),
    public: `${KEY_TYPE} ${base64(blob)} ${user}`,
  };
}
