import { Worker } from 'node:worker_threads';
import { workerPath } from '../../base/installation.ts';
import { deferred } from '../../base/waiting.ts';
import { timings } from '../settings.ts';
import { type Call, connect, type Handlers } from './calls.ts';

const HEAP_MB = 1024;

/** A custom goal's module in a thread of its own, so that one that hangs or crashes can be ended. */
export class ModuleThread {
  readonly #seconds = timings().customStep;
  readonly #worker: Worker;
  readonly #call: Call;
  readonly #ended = deferred<Error>();
  #tools: Handlers = {};

  constructor() {
    this.#worker = new Worker(workerPath(import.meta.url, 'custom-goal'), {
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
      stdout: true,
    });
    // Standard output carries our results, and the MCP protocol.
    this.#worker.stdout.on('data', (bytes) => process.stderr.write(bytes));
    this.#worker.on('error', this.#ended.resolve);
    this.#worker.on('exit', () => this.#ended.resolve(new Error('its thread has ended')));
    this.#call = connect(this.#worker, () => this.#tools);
  }

  /** Runs one step, which may use these tools and no others. */
  async step(name: string, args: unknown[], tools: Handlers = {}): Promise<unknown> {
    const timer = setTimeout(() => {
      this.#ended.resolve(new Error(`it took more than ${this.#seconds} s`));
      void this.close();
    }, this.#seconds * 1000);
    this.#tools = tools;
    try {
      const ended = this.#ended.promise.then((error) => Promise.reject(error));
      return await Promise.race([this.#call(name, ...args), ended]);
    } finally {
      clearTimeout(timer);
      this.#tools = {};
    }
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }
}
