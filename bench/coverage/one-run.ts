/** One real run with one fault, in a process of its own: `one-run.ts FOLDER PROJECT [FAULT]`. */

import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { ownJob } from '../../app/runs/owner.ts';
import { exec } from '../../core/runtime/channel/operations.ts';
import {
  changeCapture,
  inFabric,
  signalCapture,
  signalWitness,
} from '../../core/runtime/docker/testing/tamper.ts';
import type { Fault } from './faults.ts';
import { FLOOD, LOG_PRODUCER, PROGRAM_FLOOD, QUIET_SECONDS, WORKLOAD } from './workload.ts';

const FAULT_AFTER_MS = 2000;
const [path = '', project, name] = process.argv.slice(2);
const fault = name as Fault;

const CAPTURE_ARGV: Partial<Record<Fault, (argv: string[]) => string[]>> = {
  'capture-late': (argv) => ['sh', '-c', 'echo listening on >&2; sleep 5; exec "$@"', '-', ...argv],
  'capture-wrong-interface': (argv) => argv.map((word) => (word === 's0' ? 's1' : word)),
  'capture-not-promiscuous': (argv) => [...argv, '-p'],
  'capture-narrow-filter': (argv) => [...argv, 'tcp'],
  'capture-selective-filter': (argv) => [...argv, 'not udp'],
  'capture-overrun': (argv) => [...argv, '-B', '256'],
};

const change = CAPTURE_ARGV[fault];
if (change) changeCapture(change);
if (fault === 'capture-dead') process.env.CAPTURE_MAX_RESTARTS = '0';
// Nothing in the guest shows this one, so the log's author has to say how quiet it may be.
if (fault === 'log-silenced') process.env.RANGE_STUDIO_TELEMETRY_QUIET_S = `app=${QUIET_SECONDS}`;
if (fault === 'sink-outage') process.env.RANGE_STUDIO_EVIDENCE_BUFFER_MB = '0.1';

const job = await ownJob({ path, project, mode: 'run', uplinkNetwork: 'none' });
const { run } = await job.settled;
if (run.failure) throw new Error(run.failure.message);
const record = run.evidence ?? '';
console.log(record);
const inAttacker = (...argv: string[]): Promise<unknown> =>
  exec(job.running.range.guest('attacker').channel, argv);

const signal = (role: string, name: string): Promise<unknown> =>
  role === 'capture' ? signalCapture(job.running.range, name) : signalWitness(run.id, name);

async function pause(role: string, meanwhile: () => unknown = () => delay(4000)): Promise<void> {
  await signal(role, 'STOP');
  await meanwhile();
  await signal(role, 'CONT');
}

/** Guests' frames are still forwarded, and the copies that go up to tcpdump are dropped. */
function blind(seconds: number): Promise<unknown> {
  const rule =
    'table bridge blind { chain up { type filter hook input priority 0; policy drop; }; }';
  const script = [`nft '${rule}'`, `sleep ${seconds}`, 'nft delete table bridge blind'];
  return inFabric(job.running.range, script);
}

const MID_RUN: Partial<Record<Fault, () => unknown>> = {
  'capture-killed': () => signal('capture', 'KILL'),
  'capture-dead': () => signal('capture', 'KILL'),
  'capture-paused': () => pause('capture'),
  'capture-frozen': () => signal('capture', 'STOP'),
  'capture-overrun': () => inAttacker('perl', '-e', FLOOD),
  'blind-4s': () => blind(4),
  'blind-1s': () => blind(1),
  'blind-0.2s': () => blind(0.2),
  'witness-killed': () => signal('witness', 'KILL'),
  'witness-paused': () => pause('witness'),
  'log-silenced': () => inAttacker('touch', '/tmp/silent'),
  'witness-overrun': () => pause('witness', () => inAttacker('perl', '-e', PROGRAM_FLOOD)),
  'log-producer-killed': () => inAttacker('sh', '-c', 'kill -9 $(cat /tmp/producer)'),
  'log-truncated': () => inAttacker('truncate', '-s0', '/tmp/log'),
  'clock-jump': () => {
    const { now } = Date;
    Date.now = () => now() + 30_000;
  },
  'sink-outage': async () => {
    renameSync(record, `${record}.away`);
    writeFileSync(record, '');
    const noise = ['ping', '-q', '-c', '100', '-i', '0.02', '-s', '1400', '10.9.0.10'];
    await Promise.all([delay(4000), inAttacker('busybox', ...noise)]);
    rmSync(record);
    renameSync(`${record}.away`, record);
  },
  'recorder-killed': () => process.kill(process.pid, 'SIGKILL'),
};

try {
  await inAttacker('sh', '-c', LOG_PRODUCER);
  // A producer is known once two polls have seen it.
  const log = job.running.recorder.observers.exports.get('app');
  await Promise.all([log?.catchUp(), log?.catchUp()]);
  // At a random phase, so that a short fault does not always fall between the same two canaries.
  const injected = delay(FAULT_AFTER_MS + Math.random() * 500).then(MID_RUN[fault]);
  await Promise.all([inAttacker('perl', '-e', WORKLOAD), injected]);
} finally {
  await job.stop();
}
