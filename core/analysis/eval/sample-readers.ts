/** The processes that read an eval's records, each running `sample.worker.ts`. */
import { workerPath } from '../../base/installation.ts';
import { resultOf } from '../../base/task.ts';
import { TaskPool } from '../../base/task-pool.ts';
import type { Readings } from './sample.worker.ts';

export class SampleReaders extends TaskPool {
  constructor(signal?: AbortSignal) {
    super(workerPath(import.meta.url, 'sample'), signal);
  }

  call<Name extends keyof Readings>(
    name: Name,
    ...args: Parameters<Readings[Name]>
  ): Promise<Awaited<ReturnType<Readings[Name]>>> {
    return resultOf(this.run({ name, args }));
  }
}

/** For a single reading. */
export async function readApart<Result>(
  read: (readers: SampleReaders) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const readers = new SampleReaders(signal);
  return read(readers).finally(() => readers.close());
}
