import { within } from '../../base/waiting.ts';
import type { OutputSink } from './channel.ts';
import { type Command, nextCommand, STAYING } from './command-scripts.ts';
import type { GuestProcess } from './guest-process.ts';
import { MarkedOutput } from './marked-output.ts';

/** A shell that stays in a guest and runs commands one after another. */
export class ResidentShell {
  readonly #shell: GuestProcess;
  #onOutput: OutputSink | undefined;
  #onEnd: (() => void) | undefined;
  #hasEnded = false;
  #commands = 0;

  /** `opening` is the text that makes it take `nextCommand`s. */
  constructor(shell: GuestProcess, opening: string) {
    this.#shell = shell;
    const ended = shell.read((name, bytes) => this.#onOutput?.(name, bytes));
    void ended.then(() => {
      this.#hasEnded = true;
      this.#onEnd?.();
    });
    shell.stdin.write(opening);
  }

  /**
   * Undefined when the shell had gone, so that the command did not run. `onFree` is called when the
   * command has ended and the shell can take another.
   */
  async start(
    command: Command,
    patienceMs: number,
    onFree: () => void,
  ): Promise<GuestProcess | undefined> {
    if (this.#hasEnded) return undefined;
    const output = new MarkedOutput();
    const heard = Promise.withResolvers<boolean>();
    const finished = Promise.withResolvers<void>();
    const early: Parameters<OutputSink>[] = [];
    let deliver: OutputSink = (...piece) => void early.push(piece);
    this.#onOutput = (name, bytes) => {
      heard.resolve(true);
      const wait = output.pass(name, bytes, deliver);
      if (output.isWhole) {
        this.#onOutput = this.#onEnd = undefined;
        finished.resolve();
      }
      return wait;
    };
    this.#onEnd = () => {
      heard.resolve(false);
      void output.passRest(deliver);
      finished.resolve();
    };
    this.#shell.stdin.write(nextCommand(command, output.marker));
    // The greeting precedes the command, so silence to the end means that it never began.
    if ((await within(patienceMs, heard.promise)) === false) return undefined;
    return {
      ...this.#shell,
      earlierCommands: this.#commands++,
      read: (onOutput) => {
        deliver = onOutput;
        for (const piece of early.splice(0)) void onOutput(...piece);
        return finished.promise;
      },
      exitStatus: async () => {
        if (!output.isWhole) return this.#shell.exitStatus();
        if (output.stderr.trailer === STAYING) onFree();
        else this.close();
        return Number(output.stdout.trailer);
      },
    };
  }

  close(): void {
    this.#shell.disconnect();
  }
}
