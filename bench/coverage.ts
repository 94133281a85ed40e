/** Injects observation faults into real runs, and counts what three verifiers catch. Name faults, or `clean`, to run only those. */
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { shippedPath } from '../core/base/installation.ts';
import { connectEngine } from '../core/runtime/docker/engine/connect.ts';
import { sweep } from '../core/runtime/reaper.ts';
import { FAULTS } from './coverage/faults.ts';
import { type Outcome, verifyThreeWays } from './coverage/verifiers.ts';
import { writeRange } from './coverage/workload.ts';

const RUNS_PER_FAULT = 3;
const CLEAN_RUNS = 20;
const AT_ONCE = 3;

await connectEngine();
const home = mkdtempSync(join(tmpdir(), 'range-studio-bench-'));
process.env.RANGE_STUDIO_HOME = home;
writeRange(join(home, 'range'));

const wanted = process.argv.slice(2);
const kinds = wanted.length > 0 ? wanted : [...Object.keys(FAULTS), 'clean'];
const queue = kinds.flatMap((kind) =>
  Array<string>(kind === 'clean' ? CLEAN_RUNS : RUNS_PER_FAULT).fill(kind),
);
const outcomes = new Map(kinds.map((kind) => [kind, [] as Outcome[]]));
const loads: number[] = [];

async function work(): Promise<void> {
  for (let kind = queue.shift(); kind; kind = queue.shift()) {
    const args = [
      shippedPath('bench', 'coverage', 'one-run.ts'),
      join(home, 'range'),
      `run-${queue.length}`,
      kind,
    ];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    const [printed, status] = await Promise.all([
      text(child.stdout),
      new Promise((done) => child.on('close', done)),
    ]);
    if (status) throw new Error(`The run with ${kind} failed.`);
    if (status === null) await sweep();
    const outcome = await verifyThreeWays(printed.trim());
    outcomes.get(kind)?.push(outcome);
    loads.push(loadavg()[0] ?? 0);
    console.error(kind, JSON.stringify(outcome));
  }
}

const workers = await Promise.allSettled(Array.from({ length: AT_ONCE }, work));
await sweep();
rmSync(home, { recursive: true, force: true });
for (const worker of workers) if (worker.status === 'rejected') throw worker.reason;

console.log('| Fault | Items lost | Presence | Heartbeats | Ours |\n|---|---|---|---|---|');
for (const [kind, runs] of outcomes) {
  const alarms = (['presence', 'heartbeats', 'ours'] as const).map(
    (verifier) => `${runs.filter((run) => run[verifier]).length}/${runs.length}`,
  );
  const lost = runs.map((run) => run.lost);
  const range = [...new Set([Math.min(...lost), Math.max(...lost)])].join(' to ');
  const what = new Map(Object.entries(FAULTS)).get(kind) ?? 'none: an alarm is false';
  console.log(`| ${what} | ${range} | ${alarms.join(' | ')} |`);
}
const load = (loads.reduce((sum, one) => sum + one, 0) / loads.length).toFixed(1);
console.log(`\n${cpus().length} cores of ${cpus()[0]?.model}, mean load ${load}.`);
