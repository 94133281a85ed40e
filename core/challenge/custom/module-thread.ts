import { Worker } from 'node:worker_threads';
import { workerPath } from '../../base/installation.ts';
import { type StartedWorker, startWorker, threadHandle } from '../../base/worker.ts';
import { timings } from '../settings.ts';

const HEAP_MB = 1024;

export type Handlers = Record<string, (...args: never[]) => unknown>;

/** A custom goal's module in a thread of its own, so that one that hangs or crashes can be ended. */
export class ModuleThread {
  readonly #seconds = timings().customStep;
  readonly #worker: StartedWorker<Record<string, (...args: unknown[]) => unknown>>;
  #tools: Handlers = {};

  constructor() {
    const thread = new Worker(workerPath(import.meta.url, 'custom-goal'), {
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
      stdout: true,
    });
    // Standard output carries our results, and the MCP protocol.
    thread.stdout.on('data', (bytes) => process.stderr.write(bytes));
    this.#worker = startWorker(threadHandle(thread), {
      use: (name: string, args: never[]) => {
        const tool = Object.hasOwn(this.#tools, name) && this.#tools[name];
        if (!tool) throw new Error(`${name} cannot be called in this step`);
        return tool(...args);
      },
    });
  }

  /** Runs one step, which may use these tools and no others. */
  async step(name: string, args: unknown[], tools: Handlers = {}): Promise<unknown> {
    const timer = setTimeout(() => {
      void this.#worker.end(new Error(`it took more than ${this.#seconds} s`));
    }, this.#seconds * 1000);
    this.#tools = tools;
    try {
      return await this.#worker.call.$call(name, ...args);
    } finally {
      clearTimeout(timer);
      this.#tools = {};
    }
  }

  async close(): Promise<void> {
    await this.#worker.end();
  }
}
