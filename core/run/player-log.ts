import { toFailure } from '../base/errors.ts';
import type { RootProcess } from '../format/streams/links.ts';
import { COMMANDS_SESSION, commandText, type PlayerEvent } from '../format/streams/player.ts';
import type { ExitStatus } from '../runtime/channel/channel.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { TerminalLog } from '../runtime/recording/terminal-log.ts';
import type { Reporter } from '../runtime/run-context.ts';
import { RecordedOutput } from './recorded-output.ts';

export interface Actor {
  guest: string;
  user: string;
}

interface LogSetup {
  reporter: Reporter;
  recorder: Recorder;
  mask(text: string): string;
}

type Witness = (name: 'stdin' | 'stdout' | 'stderr', bytes: Buffer) => void;

/** Writes what the player did into the record, both as lines and as a terminal for Replay. */
export class PlayerLog {
  readonly #setup: LogSetup;
  #log: TerminalLog | undefined;
  #nextSeq = 0;

  constructor(setup: LogSetup) {
    this.#setup = setup;
  }

  /** Records a command, and whatever `work` shows it of the command's input and output. */
  async command(
    actor: Actor,
    argv: string[],
    work: (record: Witness, onStart: (root: RootProcess) => void) => Promise<ExitStatus>,
  ): Promise<ExitStatus> {
    const { mask, recorder } = this.#setup;
    const { guest, user } = actor;
    const command = { seq: this.#nextSeq++, guest, user, argv: argv.map(mask) };
    // Noted before it runs, so that a crash cannot hide a command.
    this.note({ event: 'exec-start', ...command });
    this.#terminal(actor).input('\n');
    const show = (text: string): void => this.#show(actor, text);
    this.#show(actor, `\x1b[1;32m${user}@${guest}\x1b[0m$ ${commandText(command.argv)}\n`, true);
    let root: RootProcess | undefined;
    const secrets = new Set<string>();
    const maskOutput = (text: string): string => {
      for (const digest of recorder.secretsIn(text)) secrets.add(digest);
      return mask(text);
    };
    const output = {
      stdin: new RecordedOutput(mask, show),
      stdout: new RecordedOutput(maskOutput, show),
      stderr: new RecordedOutput(maskOutput, show),
    };
    const close = (status: ExitStatus | undefined, failure: string | null): void => {
      const { stdin, stdout, stderr } = output;
      for (const each of [stdin, stdout, stderr]) each.end();
      if (status?.rc !== 0) show(`\x1b[2m[${failure ?? `exit status ${status?.rc}`}]\x1b[0m\n`);
      this.note({
        event: 'exec',
        ...command,
        rc: status?.rc ?? null,
        failure,
        timed_out: status?.timedOut ?? false,
        stdout: stdout.text,
        stderr: stderr.text,
        stdin: stdin.text,
        truncated: stdin.truncated || stdout.truncated || stderr.truncated,
        root,
        secrets: secrets.size > 0 ? [...secrets] : undefined,
      });
    };
    try {
      const status = await work(
        (name, bytes) => output[name].add(bytes),
        (started) => {
          root = started;
        },
      );
      close(status, null);
      return status;
    } catch (error) {
      close(undefined, toFailure(error).code);
      throw error;
    }
  }

  note(event: PlayerEvent): void {
    this.#setup.recorder.note('player', event);
  }

  async close(): Promise<void> {
    await this.#log?.close();
  }

  #terminal(actor: Actor): TerminalLog {
    const opening = { ...actor, cols: 120, rows: 36 };
    this.#log ??= new TerminalLog(this.#setup.recorder, COMMANDS_SESSION, opening);
    return this.#log;
  }

  #show(actor: Actor, plain: string, isCommand?: boolean): void {
    const text = plain.replace(/\r?\n/g, '\r\n');
    this.#terminal(actor).output(text);
    this.#setup.reporter.emit({
      type: 'log',
      source: 'player',
      name: actor.guest,
      text,
      isCommand,
    });
  }
}
