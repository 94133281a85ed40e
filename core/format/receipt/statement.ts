/** A receipt's content: an in-toto statement whose subjects are the record's seals. */
import { z } from 'zod';

export const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';
export const PREDICATE_TYPE = 'urn:range-studio:containment-receipt:1';
/** Which frames a verdict takes in. A receipt that names no rules was judged by the first. */
export const RULES_VERSION = 2;

export const RECEIPT_LIMITS = [
  'A consistent record from a compromised host can still be false.',
  'Coverage speaks only for the sources that the record declares.',
  "Only the range's own segments are judged, and what a permitted flow carries is not.",
];

const count = z.int().min(0);
const end = z.object({ address: z.string(), guest: z.string().nullable() });
const citationSchema = z.object({
  role: z.enum(['request', 'answer']),
  chunk: z.string(),
  /** From 1 within the chunk, which is a pcap file. */
  packet: count,
  time: z.number(),
});
const findingSchema = z.object({
  kind: z.enum([
    'forbidden-flow-answered',
    'forbidden-flow-crossed',
    'undeclared-egress',
    'unexplained-answer',
    'unconfirmed-drop',
    'frame-crossed',
    'forbidden-flow-translated',
    'relayed-payload',
    'router-pivot',
    'unexplained-crossing',
    'blocked',
  ]),
  from: end,
  to: end,
  service: z.string(),
  packets: z.array(citationSchema),
});
const containmentSchema = z.object({
  verdict: z.enum(['held', 'violated', 'inconclusive']),
  /** Why it is inconclusive. */
  reasons: z.array(z.string()),
  violation_count: count,
  violations: z.array(findingSchema),
  doubt_count: count,
  doubts: z.array(findingSchema),
  /** Attempts that the policy forbids and that got nowhere. The first rules counted none. */
  blocked_count: count.optional(),
  blocked: z.array(findingSchema).optional(),
  frames: count,
  unjudged_frames: count,
});
const interval = { start: z.number(), end: z.number() };

/** All that follows from the record alone, and so all that can be recomputed. */
const findingsSchema = z.object({
  containment: containmentSchema,
  seal: z.string(),
  coverage: z.string(),
  sources: z.array(
    z.object({
      stream: z.string(),
      proof: z.string(),
      period_s: z.number().optional(),
      ...interval,
      uncovered: z.array(z.object({ ...interval, causes: z.array(z.string()) })),
    }),
  ),
  unobserved: z.array(z.object({ stream: z.string(), reason: z.string() })),
});

export const statementSchema = z.object({
  _type: z.literal(STATEMENT_TYPE),
  predicateType: z.literal(PREDICATE_TYPE),
  subject: z
    .array(
      z.object({
        name: z.string().regex(/^manifests\/[^/]+\/seal\.json$/),
        digest: z.object({ sha256: z.string().regex(/^[0-9a-f]{64}$/) }),
      }),
    )
    .min(1),
  predicate: z.object({
    issued_at: z.string(),
    /** Whether digests from outside the record vouched for it when it was signed. */
    anchored: z.boolean(),
    /** The signer's, so that an unknown signer can be told from an altered receipt. */
    public_key: z.string(),
    rules: z.int().min(1).default(1),
    findings: findingsSchema,
    limits: z.array(z.string()),
  }),
});

/** What any later receipt will still have. */
export const versionSchema = z.object({
  predicateType: z.string(),
  predicate: z.object({ rules: z.int().optional() }).optional(),
});

export type Citation = z.infer<typeof citationSchema>;
export type Finding = z.infer<typeof findingSchema>;
export type FindingKind = Finding['kind'];
export type Containment = z.infer<typeof containmentSchema>;
export type Findings = z.infer<typeof findingsSchema>;
export type Statement = z.infer<typeof statementSchema>;
