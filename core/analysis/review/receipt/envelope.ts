/** A DSSE envelope with one ECDSA P-256 signature, as cosign writes for an attestation. */
import { type KeyObject, sign, verify } from 'node:crypto';
import { type Envelope, PAYLOAD_TYPE } from '../../../format/receipt/envelope.ts';
import { keyId } from '../../../storage/keys/key-files.ts';

function signedBytes(payload: Buffer): Buffer {
  const preamble = `DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `;
  return Buffer.concat([Buffer.from(preamble), payload]);
}

export function signEnvelope(content: object, privateKey: KeyObject): Envelope {
  const payload = Buffer.from(JSON.stringify(content));
  const sig = sign('sha256', signedBytes(payload), privateKey).toString('base64');
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ keyid: keyId(privateKey), sig }],
  };
}

export function isSignedBy({ payload, signatures }: Envelope, publicKey: KeyObject): boolean {
  const bytes = signedBytes(Buffer.from(payload, 'base64'));
  return signatures.some(({ sig }) =>
    verify('sha256', bytes, publicKey, Buffer.from(sig, 'base64')),
  );
}
