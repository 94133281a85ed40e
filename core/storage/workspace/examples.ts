import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { listFolder, readJson, replaceJson, unlessMissing } from '../../base/files.ts';
import { shippedPath } from '../../base/installation.ts';
import { exampleCache } from '../../base/state-paths.ts';

const outlineSchema = z.object({ description: z.string(), networks: z.int(), guests: z.int() });

type Outline = z.infer<typeof outlineSchema>;

export interface Example extends Outline {
  name: string;
  path: string;
}

/** The first screen waits for this, and reading YAML would be the slowest part of it. */
async function cachedOutline(name: string, text: string): Promise<Outline> {
  const file = exampleCache(name);
  const stored = await readJson(file).catch(() => undefined);
  const known = outlineSchema.safeParse(stored).data;
  if (known && (stored as { text?: unknown }).text === text) return known;
  const outline = (await import('./example-outline.ts')).outlineOf(text);
  await replaceJson(file, { ...outline, text }).catch(() => undefined);
  return outline;
}

async function readExample(name: string): Promise<Example | undefined> {
  const path = shippedPath('examples', name);
  const text = await unlessMissing(readFile(join(path, 'range.yaml'), 'utf8'));
  return text === undefined ? undefined : { name, path, ...(await cachedOutline(name, text)) };
}

/** The shipped ranges, smallest first, and the shipped record. */
export async function listExamples(): Promise<{ ranges: Example[]; record: string | undefined }> {
  const names = await listFolder(shippedPath('examples'));
  const ranges = (await Promise.all(names.map(readExample))).filter((one) => one !== undefined);
  return {
    ranges: ranges.sort((a, b) => a.guests - b.guests),
    record: names.includes('sample-record') ? shippedPath('examples', 'sample-record') : undefined,
  };
}
