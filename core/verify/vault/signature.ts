/** Checks the signature on a vault's root, and says whose key made it. */
import { CONVERTED, withPlainLineEnds } from '../../base/line-ends.ts';
import { asObject, asText } from '../../format/journal/entry.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { readWhole } from '../../format/source.ts';
import { KEY_FILE, ROOT_FILE } from '../../format/vault/file-names.ts';
import type { Anchors, Evidence, Origin, PublicKey, TrustedKey } from '../inputs.ts';
import type { Badges, Signer, VaultProblem } from '../report.ts';
import type { SignedRoot } from './root.ts';

export interface SignatureCheck {
  signed: boolean;
  signer: Signer | null;
  anchor: Badges['anchor'];
  /** What the signature says about the root, by any key at hand. */
  integrity: Badges['integrity'];
  problems: VaultProblem[];
}

/** The first of the keys that made one of the signatures. */
export async function findSigner<Held extends { key?: PublicKey }>(
  message: Uint8Array,
  signatures: string[],
  keys: Held[],
): Promise<Held | undefined> {
  for (const held of keys)
    for (const signature of signatures)
      if (await held.key?.verifies(message, signature)) return held;
  return undefined;
}

/** `origin` is that of the key which the reviewer gave, or `inside` if that did not sign. */
export function signerOf(key: PublicKey, origin: Origin, trusted?: TrustedKey): Signer {
  const untrusted = origin === 'unknown' ? 'unconfirmed' : 'vault';
  const source = origin === 'outside' ? 'given' : trusted ? 'trusted' : untrusted;
  return { fingerprint: key.id, source, name: trusted?.name ?? null };
}

/** A Sigstore bundle's own hint and digest prove nothing, so only its signature is read. */
function signaturesIn(bundle: Uint8Array, { readText }: Evidence): string[] {
  try {
    return [asText(asObject(JSON.parse(readText(bundle)).messageSignature).signature)];
  } catch {
    return [];
  }
}

async function keyIn(file: Uint8Array, vault: Evidence): Promise<PublicKey> {
  return vault.readKey(vault.readText(file));
}

export async function checkSignature(
  vault: Evidence,
  { bytes, bundle }: SignedRoot,
  { publicKey, keyOrigin = 'unknown', trustedKeys = [] }: Anchors,
): Promise<SignatureCheck> {
  const ownFile = await readWhole(vault.source, KEY_FILE, LIMITS.keyBytes);
  const own = ownFile && (await keyIn(ownFile, vault).catch(() => undefined));
  const given = publicKey === undefined ? undefined : await vault.readKey(publicKey);
  const signatures = signaturesIn(bundle, vault);
  const ifItSigned = async (key?: PublicKey, message = bytes): Promise<PublicKey | undefined> =>
    (await findSigner(message, signatures, [{ key }]))?.key;
  const [byGiven, byOwn] = [await ifItSigned(given), await ifItSigned(own)];
  const trusted = await findSigner(bytes, signatures, trustedKeys);

  const key = byGiven ?? trusted?.key ?? byOwn;
  const signer = key ? signerOf(key, byGiven ? keyOrigin : 'inside', trusted) : null;
  const source = signer?.source;
  const signed = Boolean(given ? byGiven : key);
  const problems: VaultProblem[] = [];
  if (!signed) {
    const plain = withPlainLineEnds(bytes);
    let detail = 'the vault has no key to check it with, and none was given';
    if (plain && (await ifItSigned(given ?? own, plain))) detail = CONVERTED;
    else if (!key && ownFile) detail = "it does not verify with the vault's own key";
    else if (given) detail = `it was not made by the key given, ${given.id.slice(0, 16)}`;
    problems.push({ kind: 'signature', key: ROOT_FILE, detail });
  }
  if (key && ownFile && !byOwn)
    problems.push({
      kind: 'unlisted-file',
      key: KEY_FILE,
      detail: 'this is not the key that signed',
    });
  // When the vault's own key fails it, the vault is broken, and no outside key was at odds with it.
  const isAtOdds = given && !signed && (keyOrigin !== 'inside' || key);
  const isVouched = source === 'given' || source === 'trusted';
  const anchor = isAtOdds ? 'mismatch' : isVouched ? 'anchored' : 'unanchored';
  const integrity = key ? 'intact' : ownFile ? 'broken' : 'unchecked';
  return { signed, signer, problems, anchor, integrity };
}
