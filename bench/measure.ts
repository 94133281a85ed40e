import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { builtPath } from '../core/base/installation.ts';

export interface Cost {
  seconds: number;
  /** Resident, in the largest process. Absent where it was not measured. */
  peakBytes?: number;
  /** What the page cache did not hold. Absent where it was not measured. */
  diskBytes?: number;
}

/** One job at one size, beside its peer. */
export interface Comparison {
  size: string;
  ours: Cost;
  /** Absent when the peer could not be had. */
  peer: Cost | undefined;
  notes?: string[];
}

/** 1 for the usual size, and 10 for ten times that. */
export type Scale = 1 | 10;

// Node cannot ask for a child's resource usage, and Python can.
const WAIT_AND_REPORT = `
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_maxrss, usage.ru_inblock)`;

export function median(values: number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1] ?? Number.NaN;
}

function medianCost(costs: Cost[]): Cost {
  const peaks = costs.flatMap(({ peakBytes }) => peakBytes ?? []);
  return {
    seconds: median(costs.map(({ seconds }) => seconds)),
    peakBytes: peaks.length > 0 ? Math.max(...peaks) : undefined,
    diskBytes: median(costs.map(({ diskBytes = 0 }) => diskBytes)),
  };
}

export function secondsSince(started: number): number {
  return (performance.now() - started) / 1000;
}

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6).toLocaleString('en')} MB`;
}

/** Writing a fresh file out would otherwise take a core from whichever side runs first. */
export function settleDisk(): void {
  execFileSync('sync');
}

/** Runs a whole process, which must succeed. */
export function measure(argv: string[], env = process.env): Cost & { lines: string[] } {
  const options = { encoding: 'utf8', maxBuffer: 2 ** 29, stdio: 'pipe', env } as const;
  const output = execFileSync('python3', ['-c', WAIT_AND_REPORT, ...argv], options);
  const lines = output.trimEnd().split('\n');
  const report = (lines.pop() ?? '').split(' ').map(Number);
  const [seconds = Number.NaN, resident = Number.NaN, sectors = Number.NaN] = report;
  const peakBytes = resident * (process.platform === 'darwin' ? 1 : 1024);
  return { seconds, peakBytes, diskBytes: sectors * 512, lines };
}

/** Takes turns, so that a slow minute falls on both alike. A very slow peer may have fewer. */
export async function inTurns(
  rounds: number,
  ours: () => Cost | Promise<Cost>,
  peer: (() => Cost | Promise<Cost>) | undefined,
  peerRounds = rounds,
): Promise<Pick<Comparison, 'ours' | 'peer'>> {
  const costs: Record<'ours' | 'peer', Cost[]> = { ours: [], peer: [] };
  for (let round = 0; round < rounds; round++) {
    costs.ours.push(await ours());
    if (peer && round < peerRounds) costs.peer.push(await peer());
  }
  return { ours: medianCost(costs.ours), peer: peer && medianCost(costs.peer) };
}

/** A live process's resident memory, now (`VmRSS`) or at its peak (`VmHWM`). Linux only. */
export function residentBytes(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(status)?.[1]) * 1024;
}

/** The command line of a built verb. */
export function studio(...args: string[]): string[] {
  return [process.execPath, builtPath('node', 'cli.cjs'), ...args];
}

export function studioJson<T>(...args: string[]): Cost & { json: T } {
  const { lines, ...cost } = measure(studio(...args, '--json'));
  return { ...cost, json: JSON.parse(lines.join('\n')) as T };
}
