import { randomBytes } from 'node:crypto';
import type { RunEventBody } from '../format/run/events.ts';
import { connectEngine } from './engine/connect.ts';
import { stageReporter } from './event-log.ts';
import { runLabels } from './labels.ts';
import { takeLease } from './lease.ts';
import type { Workplace } from './workplace.ts';

/** Work on the engine that is no run. It holds a lease, so that a sweep clears up only if it dies. */
export async function withEngineWork<T>(
  purpose: string,
  { signal, emit }: { signal: AbortSignal; emit(event: RunEventBody): void },
  work: (place: Workplace) => Promise<T>,
): Promise<T> {
  const engine = await connectEngine();
  const id = `${purpose}-${randomBytes(4).toString('hex')}`;
  const lease = await takeLease({ id, project: id, socket: null, starter: null }, () => {});
  try {
    return await work({
      ...stageReporter(signal, emit),
      engine,
      labels: runLabels({ id, project: id }),
    });
  } finally {
    await lease.release();
  }
}
