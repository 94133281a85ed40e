/**
 * A task is work on files that others made. It runs in a process of its own, because a thread that
 * runs out of memory takes its whole process with it, and that process may own runs. For many small
 * tasks, `task-pool.ts` uses each process again.
 */
import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter, on } from 'node:events';
import { writeFile } from 'node:fs/promises';
import module from 'node:module';
import { type Failure, StudioError, toFailure } from './errors.ts';
import { moreMemoryAdvice } from './memory-advice.ts';
import { type StartedWorker, serveParent, startWorker, type WorkerHandle } from './worker.ts';

const PROGRESS_EVERY_MS = 100;

export type TaskEvent<Progress, Result> =
  { type: 'progress'; progress: Progress } | { type: 'result'; result: Result };

export type ForkTask = (script: string) => Omit<WorkerHandle, 'died'>;

interface TaskParent {
  report(event: TaskEvent<unknown, unknown>): void;
  crash(failure: Failure): void;
}

function forkNode(script: string): ChildProcess {
  return fork(script, {
    execArgv: process.execArgv.filter((flag) => flag.startsWith('--max-old-space-size=')),
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
}

const forkedAhead = new Map<string, ChildProcess>();

/** Starts the process for this script's next task now. If none comes, it ends with this process. */
export function forkAhead(script: string): void {
  const child = forkNode(script).on('error', () => {});
  for (const held of [child, child.channel]) held?.unref();
  forkedAhead.set(script, child);
}

let forkTask: ForkTask = (script) => {
  const ahead = forkedAhead.get(script);
  forkedAhead.delete(script);
  const child = ahead?.connected ? ahead : forkNode(script);
  for (const held of [child, child.channel]) held?.ref();
  return {
    events: child,
    post: (message) => void child.send(message, () => {}),
    kill: () => void child.kill('SIGKILL'),
  };
};

/** The desktop app cannot run as Node, and starts processes its own way. */
export function forkTasksWith(own: ForkTask): void {
  forkTask = own;
}

/** A task reports whatever it can catch, and never ends by itself. */
function died(): StudioError {
  return new StudioError(
    'out-of-memory',
    'The process that was reading this ran out of memory, or was killed.',
    `Open a smaller part of it, or ${moreMemoryAdvice()}.`,
  );
}

export interface StartedTask<Progress, Result, Functions extends object>
  extends StartedWorker<Functions> {
  /** They go on until the task fails, is ended or is aborted, and then throw why. */
  events: AsyncIterable<[TaskEvent<Progress, Result>]>;
}

/** `run` answers, after its last result, with how many bytes the process then holds. */
export type TaskProcess<Progress, Result> = StartedTask<
  Progress,
  Result,
  { run(input: object): number }
>;

/** Starts a script that calls `serveTask`, and gives it nothing to do yet. The caller must end it. */
export function startProcess<Progress, Result>(
  script: string,
  signal?: AbortSignal,
): TaskProcess<Progress, Result> {
  const reports = new EventEmitter().on('error', () => {});
  const events = on(reports, 'event', { signal }) as AsyncIterable<[TaskEvent<Progress, Result>]>;
  const parent: TaskParent = {
    report: (event) => reports.emit('event', event),
    crash: (failure) => void worker.end(StudioError.from(failure)),
  };
  const worker = startWorker<{ run(input: object): number }>({ ...forkTask(script), died }, parent);
  void worker.ended.then((reason) => reports.emit('error', reason));
  return { ...worker, events };
}

/** Starts a task, and leaves its process up for calls. The caller must end it. */
export function startTask<Progress, Result, Functions extends object = object>(
  script: string,
  input: object,
  signal?: AbortSignal,
): StartedTask<Progress, Result, Functions> {
  const task = startProcess<Progress, Result>(script, signal);
  task.call.run(input).catch(task.end);
  return task as StartedTask<Progress, Result, object> as StartedTask<Progress, Result, Functions>;
}

/** A task's progress and first result. Aborting, or leaving the loop, ends its process at once. */
export async function* runTask<Progress, Result>(
  script: string,
  input: object,
  signal?: AbortSignal,
): AsyncGenerator<TaskEvent<Progress, Result>, void> {
  signal?.throwIfAborted();
  const task = startTask<Progress, Result>(script, input, signal);
  try {
    for await (const [event] of task.events) {
      yield event;
      if (event.type === 'result') return;
    }
  } finally {
    await task.end();
  }
}

export async function resultOf<Progress, Result>(
  events: AsyncIterable<TaskEvent<Progress, Result>>,
  onProgress?: (progress: Progress) => void,
): Promise<Result> {
  for await (const event of events) {
    if (event.type === 'result') return event.result;
    onProgress?.(event.progress);
  }
  throw new Error('A worker ended without a result.');
}

/**
 * The task's half. Progress may be reported as often as is convenient. `onResult` is for results
 * before the last, and `functions` are for the parent to call meanwhile.
 */
export function serveTask<Input, Progress, Result = unknown>(
  work: (
    input: Input,
    onProgress: (progress: Progress) => void,
    onResult: (result: Result) => void,
  ) => Promise<Result>,
  functions: object = {},
): void {
  let lastProgress = performance.now();
  const onProgress = (progress: Progress): void => {
    if (performance.now() - lastProgress < PROGRESS_EVERY_MS) return;
    lastProgress = performance.now();
    void parent.report.asEvent({ type: 'progress', progress });
  };
  const onResult = (result: Result): void => {
    // Node saves compiled code on exit, and a task is killed once it has answered.
    module.flushCompileCache?.();
    void parent.report.asEvent({ type: 'result', result });
  };
  const run = async (input: Input): Promise<number> => {
    onResult(await work(input, onProgress, onResult));
    return process.memoryUsage.rss();
  };
  const parent = serveParent<TaskParent>({ ...functions, run });
  process.on('uncaughtException', (error) => void parent.crash.asEvent(toFailure(error)));
  process.on('disconnect', () => process.exit());
  // Where Linux must kill something for want of memory, let it be this.
  writeFile('/proc/self/oom_score_adj', '1000').catch(() => {});
}
