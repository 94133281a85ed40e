import { z } from 'zod';
import { StudioError } from '../../base/errors.ts';
import { type RoomCheck, utf8 } from '../../base/lines.ts';

/** On the heap, with the schema's complaint about it. */
const BYTES_PER_CHECKED_VALUE = 1024;

const text = z.string().catch('');

const rootSchema = z.object({
  schema: z.literal(1),
  engagement: z.string(),
  manifest: z.object({ label: text, operator: text, authorization: text }),
  sealed_at: text,
  chain_head: z.string(),
  entries: z.int(),
  journal_sha256: z.string().nullish(),
  items: z.record(z.string(), z.int().nullable()),
  /** Of a journal that was chained anew without some of what it held. */
  withheld: z.object({ entries: z.int().min(1), commitment: z.string() }).optional(),
  ranges: z.array(
    z.object({ clone: z.string(), image: z.string(), provenance_sha256: z.string().nullable() }),
  ),
});

export type Root = z.infer<typeof rootSchema>;

/** Undefined when it is not a root. One of a later version is an error, not tampering. */
export function parseRoot(bytes: Uint8Array, requireRoom?: RoomCheck): Root | undefined {
  requireRoom?.(bytes, BYTES_PER_CHECKED_VALUE);
  let schema: unknown;
  try {
    const value = JSON.parse(utf8.decode(bytes));
    schema = value.schema;
    return rootSchema.parse(value, { abortEarly: true } as object);
  } catch {
    if (typeof schema !== 'number' || schema === 1) return undefined;
    const message = `This vault has schema ${schema}, and this version reads only 1.`;
    throw new StudioError('unsupported-version', message, 'Update Range Studio.');
  }
}
