import { frameReader } from '../../channel/frames.ts';
import type { OnOutput } from '../engine/streams.ts';
import type { Helper } from './helper-container.ts';

const STREAMS = [undefined, 'stdout', 'stderr'] as const;

export interface HelperProgram extends Helper {
  /** By name, such as `TERM`. It does nothing once the program has ended. */
  signal(name: string): void;
}

const hex = (text: string): string => Buffer.from(text).toString('hex');

/** The programs of a helper that runs `programs.pl`. Each would otherwise cost a Docker exec. */
export class HelperPrograms {
  readonly #running = new Map<number, { onOutput: OnOutput; onEnd(): void }>();
  #helper: Helper | undefined;
  #started = 0;

  static async open(start: (onOutput: OnOutput) => Promise<Helper>): Promise<HelperPrograms> {
    const programs = new HelperPrograms();
    const read = frameReader((kind, bytes) => programs.#hear(kind, bytes));
    programs.#helper = await start((name, bytes) => name === 'stdout' && read(bytes));
    void programs.#helper.ended.then(() => {
      programs.#helper = undefined;
      for (const { onEnd } of programs.#running.values()) onEnd();
    });
    return programs;
  }

  start(argv: string[], onOutput: OnOutput): HelperProgram {
    const id = this.#started++;
    const order = (name: string, ...words: string[]): void =>
      void this.#helper?.stdin.write(`${[name, id, ...words].join(' ')}\n`);
    const { promise: ended, resolve: onEnd } = Promise.withResolvers<void>();
    if (this.#helper) this.#running.set(id, { onOutput, onEnd });
    else onEnd();
    order('start', ...argv.map(hex));
    return {
      stdin: { write: (text) => order('write', hex(text)) },
      signal: (name) => order('signal', name),
      ended,
    };
  }

  #hear(kind: number, bytes: Buffer): void {
    const [id, stream] = [kind >>> 2, STREAMS[kind & 3]];
    const program = this.#running.get(id);
    if (stream) program?.onOutput(stream, bytes);
    else if (this.#running.delete(id)) program?.onEnd();
  }
}
