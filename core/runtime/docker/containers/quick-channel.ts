import { MANY_KEEPING_BACKGROUND } from '../../channel/background.ts';
import { type Command, manyCommands } from '../../channel/command-scripts.ts';
import { BUSYBOX, busyboxScript } from '../../channel/gate-tools.ts';
import type { GuestProcess } from '../../channel/guest-process.ts';
import { ROOT } from '../../channel/process-channel.ts';
import { ResidentShell } from '../../channel/resident-shell.ts';
import { ContainerChannel } from './container-channel.ts';

const IDLE_MS = 10_000;
const SHELL_VARIABLE = /^[A-Za-z]\w*$/;

/** A shell's stdin carries the commands themselves. One that kills what is left is root's alone. */
function suitsResident({ user, hasInput, env, budgetSeconds, keepsBackground }: Command): boolean {
  if (hasInput || !Object.keys(env).every((name) => SHELL_VARIABLE.test(name))) return false;
  return keepsBackground || (user === undefined && budgetSeconds !== undefined);
}

/** Commands of one kind can share a shell. */
const kindOf = ({ user = ROOT, keepsBackground }: Command): string => `${keepsBackground} ${user}`;

/** Keeps the shell of one command for the next, since nearly all of a Docker exec is its start. */
export class QuickChannel extends ContainerChannel {
  /** Only the latest, so that no user is kept logged in while another changes their account. */
  #idle: { shell: ResidentShell; kind: string; timer: NodeJS.Timeout } | undefined;

  protected override async startCommand(command: Command): Promise<GuestProcess> {
    const kind = kindOf(command);
    if (this.#idle?.kind !== kind) this.#takeIdle()?.close();
    if (!suitsResident(command)) return super.startCommand(command);
    const startIn = async (shell?: ResidentShell): Promise<GuestProcess | undefined> =>
      shell?.start(command, this.backstopMs, () => this.#keep(shell, kind));
    return (
      (await startIn(this.#takeIdle())) ??
      (await startIn(await this.#openShell(command))) ??
      super.startCommand(command)
    );
  }

  async #openShell({ user = ROOT, keepsBackground }: Command): Promise<ResidentShell> {
    // The engine starts a program while it can still read any file. Only a second start, of one that
    // its user cannot read, has the kernel keep that user's other programs from writing to its stdin.
    const request = { argv: busyboxScript(`exec ${BUSYBOX} sh -s`), user, env: {}, hasInput: true };
    const opening = keepsBackground ? MANY_KEEPING_BACKGROUND : manyCommands(this.detachMs);
    return new ResidentShell(await this.start(request), opening);
  }

  #takeIdle(): ResidentShell | undefined {
    const idle = this.#idle;
    this.#idle = undefined;
    clearTimeout(idle?.timer);
    return idle?.shell;
  }

  #keep(shell: ResidentShell, kind: string): void {
    const closeIdle = (): void => this.#takeIdle()?.close();
    closeIdle();
    this.#idle = { shell, kind, timer: setTimeout(closeIdle, IDLE_MS).unref() };
  }
}
