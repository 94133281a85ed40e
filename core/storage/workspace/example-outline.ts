import { parse } from 'yaml';
import { z } from 'zod';

const list = z.array(z.unknown()).catch([]);
const outline = z.object({
  range: z.object({ description: z.string().catch('') }).catch({ description: '' }),
  networks: list,
  hosts: list,
  routers: list,
  attacker: z.object({ host: z.string().optional() }).optional().catch(undefined),
});

// An example may be mid-edit; it is still offered, so that it can be opened and mended.
function read(text: string): z.infer<typeof outline> {
  try {
    return outline.parse(parse(text, { logLevel: 'error' }));
  } catch {
    return outline.parse({});
  }
}

export function outlineOf(text: string): { description: string; networks: number; guests: number } {
  const { range, networks, hosts, routers, attacker } = read(text);
  const guests = hosts.length + routers.length + (attacker && !attacker.host ? 1 : 0);
  return { description: range.description, networks: networks.length, guests };
}
