import type { KeyObject } from 'node:crypto';
import { CONVERTED, withPlainLineEnds } from '../../base/line-ends.ts';
import { decodeUnicode } from '../../base/unicode.ts';
import { KEY_FILE, ROOT_FILE } from '../../format/vault/file-names.ts';
import { keyId, readPublicKey } from '../../storage/keys/key-files.ts';
import { bundleVerifies } from '../../storage/vault/signature.ts';
import type { Badges } from '../report.ts';
import type { KeyOrigin, Signer, VaultProblem } from './report.ts';

export interface SignatureKeys {
  /** The vault's own key file. */
  own: Buffer | undefined;
  given: string | undefined;
  origin: KeyOrigin;
  trusted: { name: string; key: KeyObject }[];
}

export interface SignatureCheck {
  signed: boolean;
  signer: Signer | null;
  anchor: Badges['anchor'];
  /** What the signature says about the root, by any key at hand. */
  integrity: Badges['integrity'];
  problems: VaultProblem[];
}

function ownKey(file: Buffer | undefined): KeyObject | undefined {
  try {
    return file && readPublicKey(decodeUnicode(file));
  } catch {
    return undefined;
  }
}

export function checkSignature(root: Buffer, bundle: Buffer, keys: SignatureKeys): SignatureCheck {
  const given = keys.given === undefined ? undefined : readPublicKey(keys.given);
  const own = ownKey(keys.own);
  const verifies = (key: KeyObject | undefined): boolean =>
    Boolean(key && bundleVerifies(bundle, root, key));
  const trusted = keys.trusted.find(({ key }) => verifies(key));
  const signingKey = [given, trusted?.key, own].find(verifies);
  const origin = verifies(given) ? keys.origin : 'inside';
  const untrusted = origin === 'unknown' ? 'unconfirmed' : 'vault';
  const signer: Signer | null = signingKey
    ? {
        fingerprint: keyId(signingKey),
        source: origin === 'outside' ? 'given' : trusted ? 'trusted' : untrusted,
        name: trusted?.name ?? null,
      }
    : null;
  const signed = given ? verifies(given) : signer !== null;
  const hasOwn = keys.own !== undefined;
  const problems: VaultProblem[] = [];
  if (!signed) {
    const detail =
      !signer && hasOwn
        ? "it does not verify with the vault's own key"
        : given
          ? `it was not made by the key given, ${keyId(given).slice(0, 16)}`
          : 'the vault has no key to check it with, and none was given';
    const plain = withPlainLineEnds(root);
    const signedPlain = given ?? own;
    const wasConverted =
      plain && signedPlain && bundleVerifies(bundle, Buffer.from(plain), signedPlain);
    problems.push({ kind: 'signature', key: ROOT_FILE, detail: wasConverted ? CONVERTED : detail });
  }
  if (signer && hasOwn && !verifies(own)) {
    problems.push({
      kind: 'unlisted-file',
      key: KEY_FILE,
      detail: 'this is not the key that signed',
    });
  }
  const isVouched = signer?.source === 'given' || signer?.source === 'trusted';
  // When the vault's own key fails it, the vault is broken, and no outside key was at odds with it.
  const isAtOdds = given && !signed && (keys.origin !== 'inside' || signer);
  return {
    signed,
    signer,
    problems,
    anchor: isAtOdds ? 'mismatch' : isVouched ? 'anchored' : 'unanchored',
    integrity: signer ? 'intact' : hasOwn ? 'broken' : 'unchecked',
  };
}
