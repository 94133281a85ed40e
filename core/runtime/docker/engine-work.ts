import { randomBytes } from 'node:crypto';
import type { RunEventBody } from '../../format/run/events.ts';
import { stageReporter } from '../event-log.ts';
import { takeLease } from '../lease.ts';
import type { Reporter } from '../run-context.ts';
import { connectEngine } from './engine/connect.ts';
import type { RunEngine } from './engine/labels.ts';
import { forRun } from './engine/labels.ts';

/** Work on the engine that is no run. It holds a lease, so that a sweep clears up only if it dies. */
export async function withEngineWork<T>(
  purpose: string,
  { signal, emit }: { signal: AbortSignal; emit(event: RunEventBody): void },
  work: (engine: RunEngine, reporter: Reporter) => Promise<T>,
): Promise<T> {
  const engine = await connectEngine();
  const id = `${purpose}-${randomBytes(4).toString('hex')}`;
  const lease = await takeLease({ id, project: id, socket: null, starter: null }, () => {});
  try {
    return await work(forRun(engine, { runId: id, project: id }), stageReporter(signal, emit));
  } finally {
    await lease.release();
  }
}
