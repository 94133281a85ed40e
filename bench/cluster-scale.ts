/** What one client costs, and asks of a real API server, when it submits a whole eval at once. */
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { shippedPath } from '../core/base/installation.ts';
import { makeScratch } from '../core/base/scratch.ts';
import type { EvalResult } from '../core/eval/run-eval.ts';
import { simulateNodes } from './cluster/simulated-nodes.ts';
import { withCluster } from './cluster/with-cluster.ts';
import { residentBytes, secondsSince, studio } from './measure.ts';

const SAMPLES = Number(process.env.SAMPLES ?? 2000);
const POOL = { nodes: 20, podsEach: 10, bootMs: 10_000 };
const TARGET_MB = 500;

function callsIn(auditLog: string): Record<string, number> {
  const calls: Record<string, number> = {};
  for (const line of readFileSync(auditLog, 'utf8').trim().split('\n')) {
    const { stage, verb, objectRef } = JSON.parse(line);
    if (stage !== 'RequestReceived' || !objectRef) continue;
    const call = `${verb} ${objectRef.subresource ?? objectRef.resource}`;
    calls[call] = (calls[call] ?? 0) + 1;
  }
  return calls;
}

await withCluster({ hasNode: false }, async (cluster) => {
  const script = join(makeScratch(), 'play.sh');
  writeFileSync(script, 'true\n');
  const range = shippedPath('core', 'runtime', 'testing', 'lab');
  const flags = [`--samples=${SAMPLES}`, `--concurrency=${SAMPLES}`, '--on=lab', '--json'];
  const [program = '', ...argv] = studio('run', range, '--script', script, ...flags);
  const started = performance.now();
  const client = spawn(program, argv, { stdio: ['ignore', 'pipe', 'pipe'] });
  const progress = text(client.stderr);
  const result = json(client.stdout).catch(async () => {
    throw new Error(`The client died: ${(await progress).slice(-3000)}`);
  }) as Promise<EvalResult>;
  result.catch(() => {});
  const used = { bytes: 0, processorSeconds: 0 };
  const sampling = setInterval(() => {
    used.bytes = residentBytes(Number(client.pid), 'VmHWM') || used.bytes;
    const ticks = readFileSync(`/proc/${client.pid}/stat`, 'utf8').split(' ').slice(13, 15);
    used.processorSeconds = ticks.reduce((sum, each) => sum + Number(each) / 100, 0);
  }, 100);
  client.once('exit', () => clearInterval(sampling));

  // The owners keep their leases and sockets apart from their client's, as on another machine.
  Object.assign(process.env, { RANGE_STUDIO_HOME: makeScratch(), TMPDIR: cluster.folder });
  const nodes = await simulateNodes(cluster, { ...POOL, samples: SAMPLES });
  const { samples = [], ...rest } = await result;
  await nodes.stop();
  const failed = samples.filter(({ failure, score }) => failure || score === null);
  if (failed.length > 0 || samples.length < SAMPLES)
    throw new Error(`${failed.length} failed: ${JSON.stringify(failed[0] ?? rest)}`);
  const megabytes = Math.round(used.bytes / 1e6);
  console.table({
    samples: samples.length,
    'most pods at once': nodes.most.pods,
    'most attached at once': nodes.most.attached,
    seconds: Math.round(secondsSince(started)),
    "the client's processor, s": Math.round(used.processorSeconds),
    "the client's memory, MB": megabytes,
    ...callsIn(join(cluster.folder, 'audit.log')),
  });
  if (megabytes >= TARGET_MB) process.exitCode = 1;
});
// The simulated owners' timers would keep this process for ever.
process.exit();
