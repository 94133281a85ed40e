/** Recordings that are open, each in a process of its own. */
import { randomUUID } from 'node:crypto';
import type { Failure } from '../../base/errors.ts';
import { StudioError } from '../../base/errors.ts';
import { workerPath } from '../../base/installation.ts';
import { makeScratch, removeScratch } from '../../base/scratch.ts';
import { SideProcess } from '../../base/side-process.ts';
import type { JobEvent } from '../../base/worker-job.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import type { QueryName } from './queries.ts';
import type { Recording } from './recording.ts';
import type { LoadOptions, Summary } from './types.ts';

type Method = QueryName | 'save';

export type Answer<Name extends Method> = Awaited<ReturnType<Recording[Name]>>;

export interface WorkerRequest {
  ticket: number;
  method: Method;
  input: unknown;
}

export type WorkerMessage =
  | { type: 'progress'; progress: VerifyProgress }
  | { type: 'summary'; summary: Summary }
  | { type: 'failure'; failure: Failure }
  | { type: 'answer'; ticket: number; answer?: unknown; failure?: Failure };

export interface OpenRecording extends Summary {
  /** What to ask by. */
  id: string;
}

interface Session {
  worker: SideProcess<WorkerMessage>;
  waiting: Map<number, { resolve(answer: never): void; reject(error: Error): void }>;
}

const sessions = new Map<string, Session>();
let lastTicket = 0;

const closed = (): StudioError =>
  new StudioError('recording-closed', 'This recording is no longer open.', 'Open it again.');

/** Progress, then a new result whenever more has been read. It stays open until it is aborted or left. */
export async function* openRecording(
  location: string,
  signal?: AbortSignal,
  options: Pick<LoadOptions, 'anchors' | 'isTemporary'> = {},
): AsyncGenerator<JobEvent<VerifyProgress, OpenRecording>, void> {
  signal?.throwIfAborted();
  const id = randomUUID();
  const scratch = makeScratch();
  const worker = new SideProcess<WorkerMessage>(workerPath(import.meta.url, 'replay'), {
    ...options,
    location,
    scratch,
  });
  const waiting: Session['waiting'] = new Map();
  sessions.set(id, { worker, waiting });
  // Not in the loop below, which stands still while its reader is busy asking.
  worker.onMessage((message) => {
    if (message.type !== 'answer') return;
    if (message.failure) waiting.get(message.ticket)?.reject(StudioError.from(message.failure));
    else waiting.get(message.ticket)?.resolve(message.answer as never);
    waiting.delete(message.ticket);
  });
  try {
    for await (const message of worker.messages(signal)) {
      if (message.type === 'progress') yield message;
      if (message.type === 'summary') yield { type: 'result', result: { ...message.summary, id } };
    }
  } finally {
    sessions.delete(id);
    for (const { reject } of waiting.values()) reject(closed());
    await worker.end();
    await removeScratch(scratch);
  }
}

export function ask<Name extends Method>(
  id: string,
  method: Name,
  input: Parameters<Recording[Name]>[0],
): Promise<Answer<Name>> {
  return new Promise((resolve, reject) => {
    const session = sessions.get(id);
    if (!session) throw closed();
    const ticket = ++lastTicket;
    session.waiting.set(ticket, { resolve, reject });
    session.worker.post({ ticket, method, input } satisfies WorkerRequest);
  });
}
