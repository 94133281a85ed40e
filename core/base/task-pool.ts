/**
 * Runs many tasks of one script in a few processes, since starting one takes far longer than a
 * small task does. A process has one task at a time, so one that exhausts memory ends only itself.
 */
import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { startProcess, type TaskEvent, type TaskProcess } from './task.ts';
import { takeTurn } from './waiting.ts';

/** Each holds about 100 MB however small its tasks, and a whole batch is to need under 500. */
const MAX_PROCESSES = 2;
/** A process that holds more after a task is replaced, so that the next task has all its room. */
const MAX_RESIDENT_BYTES = 200e6;

type Process = TaskProcess<unknown, unknown>;

export class TaskPool {
  readonly #script: string;
  readonly #closing = new AbortController();
  readonly #signal: AbortSignal | undefined;
  readonly #limit = pLimit(Math.min(availableParallelism(), MAX_PROCESSES));
  readonly #started = new Set<Process>();
  readonly #idle = new Set<Process>();

  /** No process starts before a task needs it. The caller must `close` the pool. */
  constructor(script: string, signal?: AbortSignal) {
    this.#script = script;
    this.#signal = signal;
  }

  /** How many tasks to have asked for at once, so that no process waits for its next. */
  get appetite(): number {
    return 2 * this.#limit.concurrency;
  }

  /** As `runTask`. A process whose task fails, or is left unfinished, is not used again. */
  async *run<Progress, Result>(input: object): AsyncGenerator<TaskEvent<Progress, Result>, void> {
    const endTurn = await takeTurn(this.#limit);
    let task: Process | undefined;
    let residentBytes = Number.POSITIVE_INFINITY;
    try {
      task = this.#take();
      const finished = task.call.run(input);
      finished.catch(task.end);
      // Not `for await`, which on leaving would close the events that the next task needs.
      const events = task.events[Symbol.asyncIterator]();
      for (let isLast = false; !isLast; ) {
        const [event] = (await events.next()).value as [TaskEvent<Progress, Result>];
        isLast = event.type === 'result';
        if (isLast) residentBytes = await finished;
        yield event;
      }
    } finally {
      if (task && residentBytes <= MAX_RESIDENT_BYTES) this.#idle.add(task);
      else await task?.end();
      endTurn();
    }
  }

  /** Ends its processes at once. Tasks that are running or waiting fail as cancelled. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#started].map((task) => task.end(this.#closing.signal.reason)));
  }

  #take(): Process {
    this.#signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
    for (const task of this.#idle) {
      this.#idle.delete(task);
      // One may have been killed while it waited.
      if (this.#started.has(task)) return task;
    }
    const task = startProcess(this.#script, this.#signal);
    this.#started.add(task);
    void task.ended.then(() => this.#started.delete(task));
    return task;
  }
}
