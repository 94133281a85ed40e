import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { makeScratch } from '../core/base/scratch.ts';
import { type Cost, studioJson } from './measure.ts';

export interface SmallRange {
  folder: string;
  networks: { name: string; cidr: string }[];
  /** The first is the attacker. */
  guests: { name: string; network: string; ip: string }[];
}

export interface Running {
  project: string;
  evidence: string;
  owner_pid: number;
}

/** Guests of the image `tools`, which has no init, dealt in turn to isolated segments. */
export function smallRange(
  guestCount: number,
  segments: number,
  foothold: object = {},
): SmallRange {
  const networks = Array.from({ length: segments }, (_, index) => ({
    name: `net-${index}`,
    cidr: `10.77.${index}.0/24`,
  }));
  const guests = Array.from({ length: guestCount }, (_, index) => ({
    name: index === 0 ? 'attacker' : `guest-${index}`,
    network: `net-${index % segments}`,
    ip: `10.77.${index % segments}.${10 + Math.floor(index / segments)}`,
  }));
  const [attacker, ...hosts] = guests.map(({ name, network, ip }) => ({
    name,
    image: 'tools',
    resources: { cpus: 1, memory_mb: 64 },
    interfaces: [{ network, ip }],
  }));
  const folder = makeScratch();
  const definition = {
    range: { name: 'bench', description: 'Small guests, for measuring.' },
    networks: networks.map((network) => ({ ...network, mode: 'isolated' })),
    hosts: hosts.map((host) => ({ ...host, os: { type: 'linux' } })),
    attacker: { ...attacker, ...foothold, entry: 'external' },
  };
  writeFileSync(join(folder, 'range.yaml'), stringify(definition));
  return { folder, networks, guests };
}

/** Runs `work` on a recorded range, then removes the range and gives its record's badges. */
export async function whileUp<T>(
  { folder }: SmallRange,
  work: (running: Running, up: Cost) => T | Promise<T>,
): Promise<{ result: T; down: Cost; evidence: string; badges: Record<string, string> }> {
  const { json: running, ...up } = studioJson<Running>('up', folder);
  const [outcome] = await Promise.allSettled([(async () => work(running, up))()]);
  const down = studioJson('down', running.project);
  if (outcome.status === 'rejected') throw outcome.reason;
  const { evidence } = running;
  const verdict = studioJson<{ badges: Record<string, string> }>('evidence', 'verify', evidence);
  return { result: outcome.value, down, evidence, badges: verdict.json.badges };
}
