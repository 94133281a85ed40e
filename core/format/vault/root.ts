import { z } from 'zod';
import { StudioError } from '../../base/errors.ts';
import { parseForSchema, tryParse } from '../../base/json.ts';
import { asObject, asText, type Entry } from '../journal/entry.ts';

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
  ranges: z.array(
    z.object({ clone: z.string(), image: z.string(), provenance_sha256: z.string().nullable() }),
  ),
});

export type Root = z.infer<typeof rootSchema>;

/** Undefined when it is not a root. One of a later version is an error, not tampering. */
export function parseRoot(bytes: Buffer): Root | undefined {
  const value = parseForSchema(bytes.toString());
  const { schema } = asObject(value);
  if (typeof schema === 'number' && schema !== 1) {
    const message = `This vault has schema ${schema}, and this version reads only 1.`;
    throw new StudioError('unsupported-version', message, 'Update Range Studio.');
  }
  return tryParse(rootSchema, value);
}

export function provenanceKey(image: string): string {
  return `provenance/${image}.provenance.json`;
}

/** Each clone's image over all `provision` entries, the later winning. */
export function provisionedImages(entries: Entry[]): Map<string, string> {
  return new Map(
    entries
      .filter(({ kind, data }) => kind === 'lifecycle' && data.event === 'provision')
      .flatMap(({ data }) => Object.entries(asObject(data.created)))
      .map(([clone, image]) => [clone, asText(image)]),
  );
}
