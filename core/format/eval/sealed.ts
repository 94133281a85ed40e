/**
 * A sealed eval is a header, then a tar.gz. The header is an empty gzip member whose comment holds
 * a signed statement of the SHA-256 of all that follows it. So the signature reaches every byte,
 * it is checked before anything is unpacked, and `tar` still opens the file.
 */
import { z } from 'zod';
import { type Envelope, PAYLOAD_TYPE } from '../receipt/envelope.ts';
import { STATEMENT_TYPE } from '../receipt/statement.ts';
import type { EvalLog } from './log.ts';
import { MAX_PLANNED } from './plan.ts';
import { HEADER_END, HEADER_START } from './sealed-layout.ts';

export const SEALED_TYPE = 'urn:range-studio:sealed-eval:1';

export const sealedStatementSchema = z.object({
  _type: z.literal(STATEMENT_TYPE),
  predicateType: z.literal(SEALED_TYPE),
  subject: z.tuple([
    z.object({ name: z.literal('contents'), digest: z.object({ sha256: z.string() }) }),
  ]),
  predicate: z.object({
    sealed_at: z.string(),
    /** The signer's, so that an unknown signer can be told from an altered file. */
    public_key: z.string(),
    /** On the subject's digest, in base64. It is signed with the rest, and so cannot be taken off. */
    timestamp: z.string().optional(),
  }),
});

export type SealedStatement = z.infer<typeof sealedStatementSchema>;

/** A character for each byte. There is one way to write a header, so none has room for more. */
export function headerText({ payload, signatures }: Envelope): string {
  const own = signatures.map(({ keyid, sig }) => ({ keyid, sig }));
  const envelope = { payloadType: PAYLOAD_TYPE, payload, signatures: own };
  return HEADER_START + JSON.stringify(envelope) + HEADER_END;
}

const attemptSchema = z.object({
  id: z.string(),
  epoch: z.int().min(1),
  attempt: z.int().min(1),
  order: z.int().min(1).optional(),
  state: z.enum(['running', 'ended', 'crashed']),
  scores: z.record(z.string(), z.number().nullable()),
  binding: z.object({ location: z.string(), seals: z.record(z.string(), z.string()) }).nullable(),
  message_digests: z.null(),
  failure: z.object({ message: z.string() }).nullable(),
});

/** The log of an eval that Range Studio played itself, or what stands for Inspect's where that is withheld. */
export const ownLogSchema: z.ZodType<EvalLog> = z.object({
  id: z.string(),
  harness: z.enum(['range-studio', 'inspect']),
  task: z.string(),
  model: z.string(),
  created: z.string(),
  status: z.enum(['running', 'finished', 'cancelled', 'crashed']),
  planned: z.object({ samples: z.array(z.string()), epochs: z.int().min(1) }).nullable(),
  headline: z.object({ scorer: z.string(), mean: z.number(), reducer: z.string() }).nullable(),
  attempts: z.array(attemptSchema).max(10 * MAX_PLANNED),
  cut: z.string().nullable(),
  withheld_sha256: z.string().optional(),
});
