/** Keeps a run busy with traffic, commands, terminals and restarts, and fails if what its owner holds grows. */

import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { withRun } from '../app/runs/attach.ts';
import { closeConnections } from '../app/runs/connections.ts';
import { rangeOracle } from '../app/runs/oracle.ts';
import { makeScratch } from '../core/base/scratch.ts';
import { waitUntil } from '../core/base/waiting.ts';
import type { Coverage } from '../core/verify/record/coverage/intervals.ts';
import { median, secondsSince, studioJson } from './measure.ts';
import type { Held } from './memory-probe.ts';
import { type Running, smallRange, whileUp } from './small-range.ts';

const MINUTES = 20;
const ROUNDS_PER_RESTART = 10;
/** This many minutes warm the owner up. The median of the next as many is compared with that of the last. */
const COMPARED_MINUTES = 5;
const MB = 1e6;
/** One descriptor, handle or listener lost at each restart passes these. */
const MEASURES: Record<keyof Held, { name: string; unit: number; mayGrowBy: number }> = {
  heapBytes: { name: 'Live heap, MB', unit: MB, mayGrowBy: 2 },
  externalBytes: { name: 'Buffers, MB', unit: MB, mayGrowBy: 2 },
  residentBytes: { name: 'Resident, MB', unit: MB, mayGrowBy: 25 },
  descriptors: { name: 'Descriptors', unit: 1, mayGrowBy: 5 },
  handles: { name: 'Handles', unit: 1, mayGrowBy: 5 },
  listeners: { name: 'Listeners', unit: 1, mayGrowBy: 25 },
};

const range = smallRange(4, 1);
const probeFile = join(makeScratch(), 'held.json');
process.env.MEMORY_PROBE_FILE = probeFile;
process.env.NODE_OPTIONS = `--import=${import.meta.resolve('./memory-probe.ts')}`;

/** It halts the owner while it looks, which on busy cores can leave a gap in the record. */
async function heldBy(pid: number): Promise<Held> {
  rmSync(probeFile, { force: true });
  process.kill(pid, 'SIGUSR2');
  await waitUntil(() => existsSync(probeFile), { timeoutMs: 60_000 });
  return JSON.parse(readFileSync(probeFile, 'utf8'));
}

async function typeInTerminal(project: string): Promise<void> {
  await withRun(project, async ({ terminal }) => {
    const { session } = await terminal.open({ cols: 100, rows: 30 });
    const output = await terminal.output({ session });
    await terminal.write({ session, text: 'seq 20000; exit\n' });
    for await (const _ of output);
  });
}

async function soak({ project, owner_pid }: Running): Promise<Held[]> {
  const oracle = await rangeOracle(project);
  const run = async (guest: string, script: string): Promise<void> => {
    const { rc, stderr } = await oracle.exec(guest, ['sh', '-c', script]);
    if (rc !== 0) throw new Error(`"${script}" failed on ${guest}: ${stderr}`);
  };
  await run('guest-1', 'setsid socat -u TCP-LISTEN:9,fork /dev/null >/dev/null 2>&1 &');
  const minutes: Held[] = [];
  const started = performance.now();
  let rounds = 0;
  while (minutes.length < MINUTES) {
    await run(
      'attacker',
      `head -c 300000 /dev/urandom | socat -u - TCP:${range.guests[1]?.ip}:9,retry=5`,
    );
    await typeInTerminal(project);
    if (++rounds % ROUNDS_PER_RESTART === 0)
      await withRun(project, (owner) => owner.restartGuest({ guest: 'guest-2' }));
    await delay(1000);
    if (secondsSince(started) / 60 >= minutes.length + 1) minutes.push(await heldBy(owner_pid));
  }
  console.log(`${rounds} rounds, and ${Math.floor(rounds / ROUNDS_PER_RESTART)} restarts.`);
  return minutes;
}

function report(minutes: Held[]): void {
  console.log('| The owner | Growth | Allowed | Minute by minute |\n|---|---|---|---|');
  for (const [key, { name, unit, mayGrowBy }] of Object.entries(MEASURES)) {
    const values = minutes.map((held) => held[key as keyof Held] / unit);
    const early = median(values.slice(COMPARED_MINUTES, 2 * COMPARED_MINUTES));
    const growth = median(values.slice(-COMPARED_MINUTES)) - early;
    const show = (value: number): string => value.toFixed(unit === 1 ? 0 : 1);
    console.log(`| ${name} | ${show(growth)} | ${mayGrowBy} | ${values.map(show).join(' ')} |`);
    if (growth > mayGrowBy) process.exitCode = 1;
  }
}

function gapCauses(evidence: string): string {
  const { coverage } = studioJson<{ coverage: Coverage }>('evidence', 'verify', evidence).json;
  const gapped = coverage.sources.filter(({ uncovered }) => uncovered.length > 0);
  const lines = gapped.map(({ stream, uncovered }) => {
    const causes = new Set(uncovered.flatMap((gap) => gap.causes));
    return `${uncovered.length} in ${stream} (${[...causes].join(', ')})`;
  });
  return lines.join(', ');
}

const { result, evidence, badges } = await whileUp(range, soak).finally(closeConnections);
report(result);
console.log(`The record: ${Object.values(badges).join(', ')}.`);
if (badges.coverage !== 'full') console.log(`Its gaps: ${gapCauses(evidence)}.`);
if (badges.integrity !== 'intact' || badges.seal !== 'complete') process.exitCode = 1;
