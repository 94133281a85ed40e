import { randomBytes } from 'node:crypto';
import { within } from '../../base/waiting.ts';
import type { OutputSink } from './channel.ts';
import { type Command, nextCommand, STATUS_DIGITS, STAYING } from './command-scripts.ts';
import type { GuestProcess } from './guest-process.ts';
import { MarkedStream } from './marked-stream.ts';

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
    const marker = `\x1e${randomBytes(16).toString('hex')}`;
    const stdout = new MarkedStream(marker, STATUS_DIGITS);
    const stderr = new MarkedStream(marker, STATUS_DIGITS);
    const isMarked = (): boolean => Boolean(stdout.trailer && stderr.trailer);
    const heard = Promise.withResolvers<boolean>();
    const finished = Promise.withResolvers<void>();
    const early: Parameters<OutputSink>[] = [];
    let deliver: OutputSink = (...piece) => void early.push(piece);
    this.#onOutput = (name, bytes) => {
      heard.resolve(true);
      const stream = name === 'stdout' ? stdout : stderr;
      // What follows the marker is a background program's.
      if (stream.trailer) return undefined;
      const wait = deliver(name, stream.push(bytes));
      if (isMarked()) {
        this.#onOutput = this.#onEnd = undefined;
        finished.resolve();
      }
      return wait;
    };
    this.#onEnd = () => {
      heard.resolve(false);
      void deliver('stdout', stdout.rest());
      void deliver('stderr', stderr.rest());
      finished.resolve();
    };
    this.#shell.stdin.write(nextCommand(command, marker));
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
        if (!isMarked()) return this.#shell.exitStatus();
        if (stderr.trailer === STAYING) onFree();
        else this.close();
        return Number(stdout.trailer);
      },
    };
  }

  close(): void {
    this.#shell.disconnect();
  }
}
