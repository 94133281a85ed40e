import { open, rm } from 'node:fs/promises';
import { readEach, readJson, replaceJson, unlessMissing } from '../base/files.ts';
import { runPath } from '../base/state-paths.ts';
import { sharedByCallers, watchChanges } from '../base/waiting.ts';
import type { RunEvent } from '../format/run/events.ts';
import { hasEnded, type RunSummary, type StoredRun } from '../format/run/state.ts';
import { leasedIds } from './lease.ts';

const KEPT_RUNS = 200;
const WATCH_INTERVAL_MS = 400;
const READ_BYTES = 2 ** 20;

export function saveRun(run: StoredRun): Promise<void> {
  return replaceJson(runPath(run.id, 'run.json'), { version: 1, ...run });
}

export async function readRun(id: string): Promise<StoredRun | undefined> {
  const stored = (await readJson(runPath(id, 'run.json'))) as
    | (StoredRun & { version: number })
    | undefined;
  if (stored?.version !== 1) return undefined;
  const { version: _, ...run } = stored;
  return run;
}

/** Newest first. Runs found ended in `known` are not read again. */
export async function listRuns(known: StoredRun[] = []): Promise<StoredRun[]> {
  const settled = new Map(
    known.filter(({ status }) => hasEnded(status)).map((run) => [run.id, run]),
  );
  const runs = await readEach(runPath(), async (id) => settled.get(id) ?? readRun(id));
  return runs.sort((a, b) => b.started - a.started);
}

export function watchRuns(signal?: AbortSignal): AsyncGenerator<RunSummary[]> {
  return watchChanges<StoredRun[]>(listRuns, WATCH_INTERVAL_MS, signal);
}

let endedRuns: StoredRun[] = [];

/**
 * Drops the logs of the runs that ended longest ago, unless an eval has yet to take their result.
 * Records are elsewhere, and are never removed.
 */
export const forgetOldRuns = sharedByCallers(async () => {
  // Not by their start: a slow run would be forgotten as it ended, before anyone read its result.
  const endOf = ({ ended, started }: StoredRun): number => ended ?? started;
  // Each run calls this as it ends, while thousands of others may be waiting on a cluster.
  const leased = await leasedIds();
  const known = new Map(endedRuns.map((run) => [run.id, run]));
  const runs = await readEach(runPath(), async (id) =>
    leased.has(id) ? undefined : (known.get(id) ?? readRun(id)),
  );
  endedRuns = runs.filter(({ status }) => hasEnded(status));
  for (const { id } of endedRuns.sort((a, b) => endOf(b) - endOf(a)).slice(KEPT_RUNS)) {
    // Loaded on use: its schemas would slow the start of every verb that reads a run.
    const { isAwaitedByEval } = await import('../storage/eval/eval-store.ts');
    const isNeeded = await isAwaitedByEval(id).catch(() => true);
    if (!isNeeded) await rm(runPath(id), { recursive: true, force: true });
  }
});

function parseEvent(line: string): RunEvent[] {
  try {
    return [JSON.parse(line) as RunEvent];
  } catch {
    // A crash or a full disk can tear a line; the events around it still count.
    return [];
  }
}

/** Gives a function that returns the events added since it was last called, a batch at a time. */
export function eventReader(id: string): () => Promise<RunEvent[] | undefined> {
  let position = 0;
  let rest: Buffer = Buffer.alloc(0);
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  return async () => {
    const file = await unlessMissing(open(runPath(id, 'events.jsonl')));
    if (!file) return undefined;
    const { bytesRead } = await file
      .read(buffer, 0, READ_BYTES, position)
      .finally(() => file.close());
    if (bytesRead === 0) return undefined;
    position += bytesRead;
    const bytes = Buffer.concat([rest, buffer.subarray(0, bytesRead)]);
    const end = bytes.lastIndexOf('\n') + 1;
    rest = bytes.subarray(end);
    return bytes.toString('utf8', 0, end).split('\n').filter(Boolean).flatMap(parseEvent);
  };
}
