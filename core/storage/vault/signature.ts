/** The Sigstore bundle that `cosign sign-blob` writes for a plain key, with no log or certificate. */
import { createHash, type KeyObject, sign } from 'node:crypto';
import { keyId } from '../keys/key-files.ts';

// cosign does not recognise a bundle with any added key.
export function signBundle(root: Buffer, privateKey: KeyObject): string {
  const digest = createHash('sha256').update(root).digest('base64');
  const hint = Buffer.from(keyId(privateKey), 'hex').toString('base64');
  return `${JSON.stringify({
    mediaType: 'application/vnd.dev.sigstore.bundle.v0.3+json',
    verificationMaterial: { publicKey: { hint } },
    messageSignature: {
      messageDigest: { algorithm: 'SHA2_256', digest },
      signature: sign('sha256', root, privateKey).toString('base64'),
    },
  })}\n`;
}
