/** Ties commands to their processes by descent, and so tells which processes are our own helpers. */
import type { Citation } from '../citation.ts';
import { countUntil, seriesOf } from '../series.ts';
import { append } from './append.ts';
import { CLOCK_SECONDS } from './connections.ts';
import { type GuestProcesses, JITTER_SECONDS, type Process } from './processes.ts';
import type { Basis } from './types.ts';
import { type Command, type Terminal, type Witnessed, wordsIn } from './witnessed.ts';

/** A line as the terminal's screen showed it. */
export interface TypedLine {
  wall: number;
  prompted?: number;
  text: string;
  citation?: Citation;
}

export interface Tie {
  command: Command;
  basis: Basis;
}

/** A marker and the line that it marks come from the same output. */
const SAME_OUTPUT_SECONDS = 0.1;
const MOST_WAITING_LINES = 50;

/**
 * A player who is root can write to the shell that runs its commands. Of itself that shell is
 * started twice at most, and after its helpers it starts only commands, and one pause as it leaves.
 */
function strangersIn(shell: Process, helpers: number): Process[] {
  const isPause = ({ execution, children }: Process): boolean =>
    !children && !execution?.before && (wordsIn(execution?.line.argv)[0] ?? 'usleep') === 'usleep';
  const later = (shell.children ?? []).slice(helpers);
  return [
    ...(shell.execution?.before?.before ? [shell] : []),
    ...later.filter((one) => !isPause(one)),
  ];
}

/** Marks each command's first process, each terminal's shell, and then all else that we started. */
export function claimProcesses(guest: string, { all }: GuestProcesses, witnessed: Witnessed): void {
  const roots = new Map<number | undefined, Process[]>();
  for (const process of all) if (process.isRoot) append(roots, process.guestPid, process);
  const rootOf = (pid: number | undefined, until: number): Process | undefined =>
    roots.get(pid)?.findLast(({ start }) => start <= until + CLOCK_SECONDS);
  /** By a player's shell: how many of its first children are ours, before any command. */
  const ownHelpers = new Map<Process, number>();
  for (const command of witnessed.commands) {
    if (command.guest !== guest || !command.root) continue;
    const { pid, helpers } = command.root;
    const root = rootOf(pid, command.end);
    const children = root?.children ?? [];
    if (root && command.by === 'player')
      ownHelpers.set(root, Math.min(helpers, ownHelpers.get(root) ?? helpers));
    const counted = children[helpers];
    // An operator's command is noted only when it ends. And the count is off where events were lost.
    const isCounted =
      command.by === 'player' && (counted?.start ?? 0) <= command.end + JITTER_SECONDS;
    const times = { length: children.length, get: (place: number) => children[place]?.start ?? 0 };
    const place = isCounted ? helpers : countUntil(times, command.end) - 1;
    const own = command.by === 'player' || place >= helpers ? children[place] : undefined;
    if (own) own.command ??= command;
  }
  for (const [lane, terminal] of witnessed.terminals) {
    const shell = terminal.guest === guest && rootOf(terminal.pid, terminal.opened);
    if (shell && terminal.pid !== undefined) shell.terminal = lane;
  }
  const strangers = new Set([...ownHelpers].flatMap(([shell, count]) => strangersIn(shell, count)));
  for (const process of all) {
    const isUnclaimed =
      !process.command && process.terminal === undefined && !strangers.has(process);
    process.isHelper = isUnclaimed && (process.parent?.isHelper ?? process.isRoot);
  }
}

/** The lines of one terminal, as commands. */
export class TypedCommands {
  readonly commands: Command[];
  /** When each was entered, at the earliest. A line that was typed ahead has no time of its own. */
  readonly #entered: number[] = [];

  constructor(lane: string, terminal: Terminal, lines: TypedLine[]) {
    const { guest, user, entries, secrets, opened } = terminal;
    const [entryTimes, secretTimes] = [seriesOf(entries), seriesOf(secrets)];
    this.commands = lines.map(({ wall, text, citation }, place) => {
      const end = lines[place + 1]?.prompted ?? Number.POSITIVE_INFINITY;
      const entry = entries[countUntil(entryTimes, wall + SAME_OUTPUT_SECONDS / 10) - 1];
      this.#entered.push(entry?.entered ?? opened);
      const shown = secrets.slice(
        countUntil(secretTimes, wall - SAME_OUTPUT_SECONDS),
        countUntil(secretTimes, end + SAME_OUTPUT_SECONDS),
      );
      const cites = citation ? [citation] : [];
      return {
        by: 'terminal',
        lane,
        guest,
        user,
        text,
        wall,
        end,
        cites,
        secrets: shown.map(({ sha256 }) => sha256),
      };
    });
  }

  /**
   * A shell runs one line at a time: this is the one that had been entered, and whose next prompt had
   * not come, when the shell started a process. `names` tells lines apart that were typed ahead.
   * The process's `words` do so for a line that followed its prompt too closely for the clocks.
   */
  at(wall: number, names: string[], words: string[] = []): Tie | undefined {
    const { commands } = this;
    const ends = { length: commands.length, get: (place: number) => commands[place]?.end ?? 0 };
    const first = countUntil(ends, wall - JITTER_SECONDS);
    const possible = commands
      .slice(first, first + MOST_WAITING_LINES)
      .filter((_, place) => (this.#entered[first + place] ?? 0) <= wall + JITTER_SECONDS);
    const naming = possible.filter(({ text }) => names.some((name) => text.includes(name)));
    const [earlier, later, ...more] = possible;
    const wereInTurn =
      later && more.length === 0 && (this.#entered[first + 1] ?? 0) >= (earlier?.end ?? 0);
    const spelling = wereInTurn
      ? naming.filter(({ text }) => words.every((word) => text.includes(word)))
      : [];
    const likely = [spelling, naming, possible].find((some) => some.length > 0) ?? [];
    const [command] = likely;
    return command && { command, basis: likely.length === 1 ? 'observed' : 'inferred' };
  }
}
