import type { Command } from '../../channel/command-scripts.ts';
import { BUSYBOX } from '../../channel/gate-tools.ts';
import type { GuestProcess } from '../../channel/guest-process.ts';
import { ROOT } from '../../channel/process-channel.ts';
import { ResidentShell } from '../../channel/resident-shell.ts';
import { ContainerChannel } from './container-channel.ts';

const IDLE_MS = 10_000;
const SHELL_VARIABLE = /^[A-Za-z]\w*$/;

/** A shell keeps the groups that it began with, and its stdin carries the commands themselves. */
function suitsResident({ user, hasInput, env, budgetSeconds, keepsBackground }: Command): boolean {
  if (keepsBackground || budgetSeconds === undefined) return false;
  return (
    user === undefined && !hasInput && Object.keys(env).every((name) => SHELL_VARIABLE.test(name))
  );
}

/** Keeps the shell of one command for the next, since nearly all of a Docker exec is its start. */
export class QuickChannel extends ContainerChannel {
  #idle: { shell: ResidentShell; timer: NodeJS.Timeout } | undefined;

  protected override async startCommand(command: Command): Promise<GuestProcess> {
    if (!suitsResident(command)) return super.startCommand(command);
    const startIn = async (shell?: ResidentShell): Promise<GuestProcess | undefined> =>
      shell?.start(command, this.backstopMs, () => this.#keep(shell));
    return (
      (await startIn(this.#takeIdle())) ??
      (await startIn(await this.#openShell())) ??
      super.startCommand(command)
    );
  }

  async #openShell(): Promise<ResidentShell> {
    const request = { argv: [BUSYBOX, 'sh', '-s'], user: ROOT, env: {}, hasInput: true };
    return new ResidentShell(await this.start(request), this.detachMs);
  }

  #takeIdle(): ResidentShell | undefined {
    const idle = this.#idle;
    this.#idle = undefined;
    clearTimeout(idle?.timer);
    return idle?.shell;
  }

  #keep(shell: ResidentShell): void {
    const closeIdle = (): void => this.#takeIdle()?.close();
    closeIdle();
    this.#idle = { shell, timer: setTimeout(closeIdle, IDLE_MS).unref() };
  }
}
