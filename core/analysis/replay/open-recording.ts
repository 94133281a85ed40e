/** Recordings that are open, each in a process of its own. */

import { randomUUID } from 'node:crypto';
import { StudioError } from '../../base/errors.ts';
import { workerPath } from '../../base/installation.ts';
import { makeScratch, removeScratch } from '../../base/scratch.ts';
import type { TaskEvent } from '../../base/task.ts';
import { startTask } from '../../base/task.ts';
import type { StartedWorker } from '../../base/worker.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import type { LoadOptions } from './load-recording.ts';
import type { QueryName } from './queries.ts';
import type { Recording } from './recording.ts';
import type { Summary } from './types.ts';

type Method = QueryName | 'save';

export type Answer<Name extends Method> = Awaited<ReturnType<Recording[Name]>>;

export interface OpenRecording extends Summary {
  /** What to ask by. */
  id: string;
}

export type RecordingFunctions = { ask(method: Method, input: unknown): unknown };

const sessions = new Map<string, StartedWorker<RecordingFunctions>>();

const closed = (): StudioError =>
  new StudioError('recording-closed', 'This recording is no longer open.', 'Open it again.');

/** Progress, then a new result whenever more has been read. It stays open until it is aborted or left. */
export async function* openRecording(
  location: string,
  signal?: AbortSignal,
  options: Pick<LoadOptions, 'anchors' | 'isTemporary'> = {},
): AsyncGenerator<TaskEvent<VerifyProgress, OpenRecording>, void> {
  signal?.throwIfAborted();
  const id = randomUUID();
  const scratch = makeScratch();
  const task = startTask<VerifyProgress, Summary, RecordingFunctions>(
    workerPath(import.meta.url, 'replay'),
    { ...options, location, scratch },
    signal,
  );
  sessions.set(id, task);
  try {
    for await (const [event] of task.events)
      yield event.type === 'result' ? { ...event, result: { ...event.result, id } } : event;
  } finally {
    sessions.delete(id);
    await task.end(closed());
    await removeScratch(scratch);
  }
}

export async function ask<Name extends Method>(
  id: string,
  method: Name,
  input: Parameters<Recording[Name]>[0],
): Promise<Answer<Name>> {
  const session = sessions.get(id);
  if (!session) throw closed();
  try {
    return (await session.call.ask(method, input)) as Answer<Name>;
  } catch (error) {
    // The verdict that is on the screen is no longer true.
    if (error instanceof StudioError && error.code === 'record-changed') void session.end(error);
    throw error;
  }
}
