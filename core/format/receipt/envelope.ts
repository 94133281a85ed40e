/** A DSSE envelope with one ECDSA P-256 signature, as cosign writes for an attestation. */
import { z } from 'zod';

export const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

export const envelopeSchema = z.object({
  payloadType: z.literal(PAYLOAD_TYPE),
  payload: z.string(),
  signatures: z.array(z.object({ keyid: z.string().optional(), sig: z.string() })).max(16),
  /** Of a receipt: a timestamp on its payload, in base64. */
  timestamp: z.string().optional(),
});

export type Envelope = z.infer<typeof envelopeSchema>;

export function signedBytes(payload: Uint8Array): Uint8Array {
  const preamble = `DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `;
  const bytes = new Uint8Array(preamble.length + payload.length);
  new TextEncoder().encodeInto(preamble, bytes);
  bytes.set(payload, preamble.length);
  return bytes;
}
