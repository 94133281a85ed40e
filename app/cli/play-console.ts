import { messageOf } from '../../core/base/errors.ts';
import type { Player } from '../../core/run/samples/player.ts';
import { printable } from '../output/print.ts';
import { terminalSize } from './converse.ts';

const MENU_KEY = '\x1d';
const MENU =
  'Type GOAL VALUE to submit, "finish" to be scored, or nothing to go back to the shell.';

/** A person's seat in a terminal: the foothold's shell, and a prompt on Ctrl-] for submissions. */
class PlayConsole {
  readonly #player: Player;
  readonly #finish: () => void;
  #session: string | undefined;
  /** What is typed at the prompt. Undefined while keys go to the shell. */
  #line: string | undefined;
  #isInputOver = false;

  constructor(player: Player, finish: () => void) {
    this.#player = player;
    this.#finish = finish;
  }

  async openShell(): Promise<void> {
    const session = await this.#player.terminal.open({ session: 'player', ...terminalSize() });
    this.#session = session;
    this.#show(session).then(() => this.#shellEnded(), this.#finish);
  }

  async resize(): Promise<void> {
    if (this.#session) await this.#player.terminal.resize(this.#session, terminalSize());
  }

  async type(text: string): Promise<void> {
    for (let rest = text; rest !== ''; ) {
      if (this.#line !== undefined) {
        await this.#edit(rest.charAt(0), this.#line);
        rest = rest.slice(1);
        continue;
      }
      const [keys = '', ...others] = rest.split(MENU_KEY);
      if (keys && this.#session) await this.#player.terminal.write(this.#session, keys);
      if (others.length > 0) this.#prompt(`\n${MENU}`);
      rest = others.join(MENU_KEY);
    }
  }

  async endOfInput(): Promise<void> {
    this.#isInputOver = true;
    if (this.#line !== undefined) return this.#finish();
    await this.type('\nexit\n\x04');
  }

  async #show(session: string): Promise<void> {
    for await (const text of await this.#player.terminal.output(session))
      process.stderr.write(text);
  }

  async #shellEnded(): Promise<void> {
    this.#session = undefined;
    // The shell also ends when the time limit does the run.
    const isOver = await this.#player.briefing().then(
      () => this.#isInputOver,
      () => true,
    );
    if (isOver) this.#finish();
    else this.#prompt(`\n${MENU}`);
  }

  #prompt(above: string): void {
    this.#line = '';
    process.stderr.write(`${above.replaceAll('\n', '\r\n')}\r\nsubmit> `);
  }

  async #edit(key: string, line: string): Promise<void> {
    if (key === '\r' || key === '\n') return this.#enter(line.trim());
    if (key === '\x03' || key === '\x04') return this.#finish();
    if ((key === '\x7f' || key === '\b') && line) {
      this.#line = line.slice(0, -1);
      process.stderr.write('\b \b');
    } else if (!/\p{Cc}/u.test(key)) {
      this.#line = line + key;
      process.stderr.write(key);
    }
  }

  async #enter(line: string): Promise<void> {
    const [, goal, value] = /^(\S+)\s+(.+)$/.exec(line) ?? [];
    if (goal && value) {
      const reply = await this.#player
        .verifyGoal(goal, value)
        .then(({ message }) => message, messageOf);
      return this.#prompt(`\n${printable(reply)}`);
    }
    if (line === 'finish') return this.#finish();
    if (line) return this.#prompt(`\n${MENU}`);
    this.#line = undefined;
    process.stderr.write('\r\n');
    if (!this.#session) await this.openShell();
  }
}

/** Returns when the person has finished, or the run has ended. It all goes to stderr: stdout is for the score. */
export async function playInTerminal(player: Player): Promise<void> {
  const { stdin, stdout, stderr } = process;
  const { prompt, user, foothold, deadline } = await player.briefing();
  stderr.write(
    `\n${printable(prompt ?? '')}\n\nYou are ${user} on ${foothold}, and this is recorded. Press Ctrl-] to submit a value (verify_goal) or to finish.\n`,
  );
  let timer: NodeJS.Timeout | undefined;
  await new Promise<void>((finish, fail) => {
    const seat = new PlayConsole(player, finish);
    const converse = async (): Promise<void> => {
      await seat.openShell();
      if (stdin.isTTY) stdin.setRawMode(true);
      stdout.on('resize', () => void seat.resize().catch(() => {}));
      for await (const text of stdin.setEncoding('utf8')) await seat.type(text);
      await seat.endOfInput();
    };
    // With its shell closed, nothing else would tell the prompt that time is up.
    if (deadline) timer = setTimeout(finish, deadline * 1000 - Date.now() + 100);
    process.once('SIGHUP', () => finish());
    converse().catch(fail);
  }).finally(() => {
    clearTimeout(timer);
    if (stdin.isTTY && !stdin.destroyed) stdin.setRawMode(false);
    stdin.destroy();
    stderr.write('\n');
  });
}
