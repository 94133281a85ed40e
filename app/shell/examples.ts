import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { z } from 'zod';
import { listFolder, unlessMissing } from '../../core/files.ts';
import { shippedPath } from '../../core/installation.ts';

export interface Example {
  name: string;
  path: string;
  description: string;
  networks: number;
  guests: number;
}

const list = z.array(z.unknown()).catch([]);
const outline = z.object({
  range: z.object({ description: z.string().catch('') }).catch({ description: '' }),
  networks: list,
  hosts: list,
  routers: list,
  attacker: z.object({ host: z.string().optional() }).optional().catch(undefined),
});

// An example may be mid-edit; it is still offered, so that it can be opened and mended.
function outlineOf(text: string): z.infer<typeof outline> {
  try {
    return outline.parse(parse(text, { logLevel: 'error' }));
  } catch {
    return outline.parse({});
  }
}

/** The shipped ranges, smallest first, and the shipped record. */
export async function listExamples(): Promise<{ ranges: Example[]; record: string | undefined }> {
  const names = await listFolder(shippedPath('examples'));
  const ranges: Example[] = [];
  for (const name of names) {
    const text = await unlessMissing(readFile(shippedPath('examples', name, 'range.yaml'), 'utf8'));
    if (text === undefined) continue;
    const { range, networks, hosts, routers, attacker } = outlineOf(text);
    ranges.push({
      name,
      path: shippedPath('examples', name),
      description: range.description,
      networks: networks.length,
      guests: hosts.length + routers.length + (attacker && !attacker.host ? 1 : 0),
    });
  }
  return {
    ranges: ranges.sort((a, b) => a.guests - b.guests),
    record: names.includes('sample-record') ? shippedPath('examples', 'sample-record') : undefined,
  };
}
