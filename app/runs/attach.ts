import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/websocket';
import { WebSocket } from 'ws';
import { StudioError } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { within } from '../../core/base/waiting.ts';
import type { Binding } from '../../core/format/record/binding.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import { hasEnded } from '../../core/format/run/state.ts';
import { type SampleResult, sampleResult } from '../../core/run/sample-result.ts';
import { findRuntime } from '../../core/runtime/connect-runtime.ts';
import { type FoundLease, listLeases } from '../../core/runtime/lease.ts';
import { findOrphans, reap } from '../../core/runtime/reaper.ts';
import { eventReader, listRuns, readRun } from '../../core/runtime/run-store.ts';
import { keptBinding } from '../../core/storage/record/binding.ts';
import { findLiveRun, ownerGone, runLeases } from './find-run.ts';
import type { OwnerApi } from './owner-api.ts';

/** `down` reaps an owner that does not answer, so one that is only busy must have time to. */
const ANSWER_TIMEOUT_MS = 60_000;
const FOLLOW_INTERVAL_MS = 80;
const FOLLOWS_PER_LEASE_CHECK = 25;

interface Connection {
  owner: OwnerApi;
  socket: WebSocket;
  lease: FoundLease;
}

// One link for each run, so that keystrokes arrive in the order they were typed.
const connections = new Map<string, Promise<Connection>>();

async function open(name: string): Promise<Connection> {
  const lease = await findLiveRun(name);
  const socket = new WebSocket('ws://owner/', { createConnection: () => connect(lease.socket) });
  socket.on('error', () => {}).once('close', () => connections.delete(name));
  if (!(await within(ANSWER_TIMEOUT_MS, once(socket, 'open')).catch(() => undefined))) {
    socket.terminate();
    throw ownerGone(lease);
  }
  const websocket = socket as unknown as ConstructorParameters<typeof RPCLink>[0]['websocket'];
  return { owner: createORPCClient(new RPCLink({ websocket })), socket, lease };
}

/** Calls the owner of a live run, named by its id or project, whichever process that is. */
export async function withRun<T>(name: string, call: (owner: OwnerApi) => Promise<T>): Promise<T> {
  const connecting = connections.get(name) ?? open(name);
  connections.set(name, connecting);
  const { owner, socket, lease } = await connecting.catch((error: unknown) => {
    connections.delete(name);
    throw error;
  });
  try {
    return await call(owner);
  } catch (error) {
    throw socket.readyState === WebSocket.OPEN
      ? StudioError.from(failureOf(error))
      : ownerGone(lease, error);
  }
}

export async function closeConnection(name: string): Promise<void> {
  (await connections.get(name)?.catch(() => undefined))?.socket.terminate();
}

/** Lets the process exit. */
export async function closeConnections(): Promise<void> {
  for (const result of await Promise.allSettled(connections.values())) {
    if (result.status === 'fulfilled') result.value.socket.terminate();
  }
}

/** Ends a run however it stands: live, abandoned, or over already. */
export async function stopRun(
  name: string,
  how: 'stop' | 'finish' = 'stop',
): Promise<{ binding: Binding | null }> {
  const isNamed = ({ id, project }: { id: string; project: string }): boolean =>
    id === name || project === name;
  const lease = (await runLeases()).find(isNamed);
  if (lease && !lease.abandoned) {
    const stopped = await withRun(lease.id, (owner) => owner[how]()).catch(() => undefined);
    const failure = (await readRun(lease.id))?.failure;
    if (stopped && failure?.details?.stage === 'teardown') throw StudioError.from(failure);
    if (stopped) return stopped;
  }
  // Looked up again: an owner that did not answer may simply have finished.
  const left = (await runLeases()).find(isNamed);
  if (left) return { binding: (await reap(left)) ?? null };
  const past = (await listRuns()).find(isNamed);
  const runtime = await findRuntime().catch(() => undefined);
  for (const { id } of runtime ? (await findOrphans(runtime)).filter(isNamed) : []) {
    await runtime?.removeRun(id);
  }
  return { binding: (past && (await keptBinding(past.id))) ?? null };
}

/** Scores and ends a run, or gives the result of one that has ended. */
export async function finishRun(id: string): Promise<SampleResult> {
  const { binding } = await stopRun(id, 'finish');
  const run = await readRun(id);
  if (!run) throw unknownRun(id);
  return sampleResult(run, binding);
}

function unknownRun(id: string): StudioError {
  return new StudioError('unknown-run', `There is no run "${id}".`, 'Pick one from the list.');
}

/** A run's events in batches, from its first until it ends. */
export async function* followRun(id: string, signal?: AbortSignal): AsyncGenerator<RunEvent[]> {
  const read = eventReader(id);
  for (let polls = 0; !signal?.aborted; polls++) {
    // Status first: every event is written before the summary says that the run has ended.
    const run = await readRun(id);
    if (!run) throw unknownRun(id);
    for (let events = await read(); events; events = await read()) yield events;
    if (hasEnded(run.status)) return;
    if (polls % FOLLOWS_PER_LEASE_CHECK === 0) {
      const abandoned = (await listLeases()).find((lease) => lease.id === id && lease.abandoned);
      if (abandoned) await reap(abandoned);
    }
    await delay(FOLLOW_INTERVAL_MS, undefined, { ref: false });
  }
}
