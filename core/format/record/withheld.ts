/**
 * What was left out of a copy of a record. A chunk can go while its entry stays, but the entry's
 * digest would let anyone test a guess at it, and so would the next link. So a stream can also
 * lose its start, entries and all. The rest still leads from `chain` to the head in the seal.
 */
import { z } from 'zod';
import { StudioError } from '../../base/errors.ts';
import { STREAM_NAME, WRITER_NAME } from './format.ts';

const count = z.int().min(0);

const withheldSchema = z.object({
  version: z.literal(1),
  /** By key. */
  chunks: z.array(z.string()),
  /** Each has the stream's totals and link after its last withheld entry. */
  starts: z.array(
    z.object({
      writer: z.string().regex(WRITER_NAME),
      stream: z.string().regex(STREAM_NAME),
      chain: z.string().regex(/^[0-9a-f]{64}$/),
      records: count.min(1),
      chunks: count,
      gaps: count,
      size: count,
    }),
  ),
  /** Those beside the chunks, such as a cast. */
  files: z.array(z.string()),
});

export type WithheldList = z.output<typeof withheldSchema>;

/** Undefined when it is no such list. One of a later version is an error, not tampering. */
export function parseWithheld(text: string): WithheldList | undefined {
  let version: unknown;
  try {
    const value = JSON.parse(text);
    version = value.version;
    return withheldSchema.parse(value, { abortEarly: true } as object);
  } catch {
    if (typeof version !== 'number' || version <= 1) return undefined;
    const message = `This record's list of what was withheld has version ${version}, and Range Studio reads only 1.`;
    throw new StudioError('unsupported-version', message, 'Update Range Studio.');
  }
}
