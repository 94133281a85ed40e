/** The DSSE envelope in which a receipt is signed. */
import { z } from 'zod';

export const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

export const envelopeSchema = z.object({
  payloadType: z.literal(PAYLOAD_TYPE),
  payload: z.string(),
  signatures: z.array(z.object({ keyid: z.string().optional(), sig: z.string() })).max(16),
});

export type Envelope = z.infer<typeof envelopeSchema>;
